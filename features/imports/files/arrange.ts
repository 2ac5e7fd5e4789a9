// Reads the whole file onto disk and sorts it, so that parents come first and a broken file sends nothing.

import { keyProblem } from '../../../index.ts';
import { isBlank } from '../../common/index.ts';
import { TURN_COUNT } from '../bounds.ts';
import type { Kind } from '../records.ts';
import type { Arranged, Entry, Page, ReadComment } from './entries.ts';
import { htmlToText } from './html.ts';
import type { Report } from './report.ts';
import type { Scratch } from './scratch.ts';
import { type TargetOptions, targetOf } from './targets.ts';
import { splitText, usable } from './values.ts';

const MAX_TEXT_LENGTH = 1_000_000;
const MAX_ID_BYTES = 2000;

type Kept = ReadComment & { turn: number };
type Lineage = { root: string; depth: number };

const sortable = (whole: number) => whole.toString(36).padStart(10, '0');

export class Arranger {
  readonly #scratch: Scratch;
  readonly #report: Report;
  readonly #options: TargetOptions;
  #commentCount = 0;

  constructor(scratch: Scratch, report: Report, options: TargetOptions) {
    this.#scratch = scratch;
    this.#report = report;
    this.#options = options;
  }

  async take(entry: Entry): Promise<void> {
    const scratch = this.#scratch;
    if (entry.kind === 'page') return scratch.set(['page', entry.key], entry);
    this.#report.read(entry.kind === 'left-out' ? entry.of : entry.kind);
    if (entry.kind === 'left-out') return this.#report.leaveOut(entry.of, entry.line, entry.reason);
    const key = entry.kind === 'comments' ? ['read', entry.id] : ['seen', entry.kind, entry.of, entry.userId];
    if (scratch.get(key)) return this.#report.leaveOut(entry.kind, entry.line, 'it is in the file twice');
    if (entry.kind === 'comments') return scratch.set(key, { ...entry, turn: this.#commentCount++ % TURN_COUNT });
    const { kind, line, ...record } = entry;
    await scratch.set(key, true);
    await scratch.set([kind, record.of, sortable(record.createdAt), record.userId], { line, group: record.of, record });
  }

  /** Once the file is read. */
  async sortComments(): Promise<void> {
    for await (const comment of this.#scratch.values<Kept>('read')) {
      this.#report.advance('Sorted');
      const reason = await this.#arrange(comment);
      if (reason) this.#report.leaveOut('comments', comment.line, reason);
    }
  }

  arranged(kind: Kind): AsyncGenerator<Arranged> {
    return this.#scratch.values(kind);
  }

  /** Gives the reason if the comment is left out. */
  async #arrange(comment: Kept): Promise<string | undefined> {
    const { line, id, on, author, createdAt, editedAt, turn } = comment;
    if ([id, comment.parentId ?? id].some((one) => keyProblem(one, MAX_ID_BYTES))) return 'it has no valid id';
    const page = 'page' in on ? this.#scratch.get<Page>(['page', on.page]) : { line, isPublic: true, ...on };
    if (!page) return 'its page is not in the file';
    const target = 'target' in on ? on.target : await targetOf(page, this.#options, this.#scratch);
    if (!target) return 'its page has no link or id that can be a target';
    const text = this.#textOf(comment);
    if (text === undefined) return 'its text is too long, or its HTML too deeply nested';

    const warn = (reason: string) => this.#report.warn(line, reason);
    let { status } = comment;
    const extras = status === 'deleted' ? undefined : comment.extras;
    if (comment.warning) warn(comment.warning);
    if (status !== 'deleted' && isBlank(text) && !extras) {
      status = 'deleted';
      warn('it has no text, so it comes in as deleted');
    } else if (!page.isPublic && (status === 'visible' || status === 'held')) {
      status = 'hidden';
      warn('its page is deleted or not public, so it comes in as hidden');
    }
    const pieces = splitText(status === 'deleted' ? '' : text);
    if (pieces.length > 1) warn('its text is too long for one comment, and goes on in replies');

    const { root, depth } = await this.#lineageOf(comment);
    const isLooped = depth === 0 && comment.parentId !== undefined && this.#parentOf(comment) !== undefined;
    if (isLooped) warn('it is its own ancestor, so it comes in as a root');
    const parentId = isLooped ? undefined : comment.parentId;
    for (const [index, piece] of pieces.entries()) {
      const names = index === 0 ? { id, parentId, ...extras } : { id: `${id}\x01${index}`, parentId: id };
      const times = { createdAt, editedAt, turn: Math.min(turn + index, TURN_COUNT - 1) };
      await this.#scratch.set(['comments', root, sortable(depth), id, sortable(index)], {
        line,
        group: root,
        record: { ...names, target, author, text: piece, status, ...times },
        isContinuation: index > 0 || undefined,
        isOrphan: (depth === 0 && parentId !== undefined) || undefined,
      } satisfies Arranged);
    }
    return undefined;
  }

  #textOf({ text, isHtml, status, line }: Kept): string | undefined {
    if (status === 'deleted') return '';
    if (text.length > MAX_TEXT_LENGTH) return undefined;
    try {
      const whole = isHtml ? htmlToText(text) : text;
      const clean = usable(whole);
      if (clean !== whole) this.#report.warn(line, 'control characters were taken out of its text');
      return clean;
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  }

  #parentOf({ parentId }: Kept): Kept | undefined {
    return parentId === undefined ? undefined : this.#scratch.get(['read', parentId]);
  }

  /** Climbs to the first ancestor whose place is known, and notes the place of each on the way. */
  async #lineageOf(comment: Kept): Promise<Lineage> {
    if (comment.parentId === undefined) return { root: comment.id, depth: 0 };
    const climbed = new Set<string>();
    let known: Lineage | undefined;
    for (let at: Kept | undefined = comment; at && !climbed.has(at.id); at = this.#parentOf(at)) {
      known = at.parentId === undefined ? { root: at.id, depth: 0 } : this.#scratch.get(['lineage', at.id]);
      if (known) break;
      climbed.add(at.id);
    }
    for (const id of [...climbed].reverse()) {
      known = known ? { root: known.root, depth: known.depth + 1 } : { root: id, depth: 0 };
      await this.#scratch.set(['lineage', id], known);
    }
    return known as Lineage;
  }
}
