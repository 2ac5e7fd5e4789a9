import { type Caller, type RouteRequest, readSource } from '../../index.ts';
import { INBOX_SIZE, inbox, type Notice } from './inbox.ts';

export type Reader = RouteRequest<unknown, unknown, unknown, Caller>;

export interface Subject {
  target: string;
  commentId?: string;
}

/** For each subject: undefined unless this reader may see it now, and a comment's present text. */
export type SubjectReader = (reader: Reader, subjects: Subject[]) => Promise<({ text?: string } | undefined)[]>;

export interface ShownNotice extends Notice {
  number: number;
  text?: string;
}

async function withoutMuted({ node, caller }: Reader, notices: ShownNotice[]): Promise<ShownNotice[]> {
  const keys = [...new Set(notices.flatMap(({ by }) => by))].map((key) => ({ actorKey: caller.id, key }));
  const found = await readSource(node.db, inbox.collections.muted, keys);
  const muted = new Set(keys.filter((_, index) => found[index]).map(({ key }) => key));
  return notices.flatMap((notice) => {
    const by = notice.by.filter((id) => !muted.has(id));
    const count = (notice.count ?? 1) - (notice.by.length - by.length);
    return count > 0 ? { ...notice, by, count } : [];
  });
}

async function load(reader: Reader, readSubjects: SubjectReader, numbers: number[]): Promise<ShownNotice[]> {
  const keys = numbers.map((number) => ({ actorKey: reader.caller.id, key: String(number) }));
  const stored = await readSource(reader.node.db, inbox.collections.notices, keys);
  const notices = await withoutMuted(
    reader,
    numbers.flatMap((number, index) => (stored[index] ? { ...stored[index], number } : [])),
  );
  const about = notices.filter((notice): notice is ShownNotice & Subject => notice.target !== undefined);
  const subjects = about.map(({ target, commentId }) => ({ target, commentId }));
  const seen = subjects.length > 0 ? await readSubjects(reader, subjects) : [];
  const shown = new Map<ShownNotice, { text?: string } | undefined>(about.map((notice, at) => [notice, seen[at]]));
  return notices.flatMap((notice) => {
    if (notice.target === undefined) return notice;
    const subject = shown.get(notice);
    return subject ? { ...notice, text: subject.text } : [];
  });
}

interface Span {
  latest: number;
  before?: number;
  after?: number;
  wanted: number;
}

/** Newest first. Each round reads four times as many as the last, so an inbox full of hidden notices takes few. */
export async function readNotices(reader: Reader, readSubjects: SubjectReader, span: Span): Promise<ShownNotice[]> {
  const { latest, before = latest + 1, after = 0, wanted } = span;
  const floor = Math.max(after, latest - INBOX_SIZE);
  const found: ShownNotice[] = [];
  let next = Math.min(latest, before - 1);
  for (let size = wanted; next > floor && found.length < wanted; size *= 4) {
    const numbers = Array.from({ length: Math.min(size, next - floor) }, (_, index) => next - index);
    found.push(...(await load(reader, readSubjects, numbers)));
    next -= numbers.length;
  }
  return found.slice(0, wanted);
}
