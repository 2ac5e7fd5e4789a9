import { writeSync } from 'node:fs';
import type { Kind, Result } from '../records.ts';
import type { Arranged } from './entries.ts';

const SHOWN = 5;
const PROGRESS_EVERY_MS = 2000;
const REASONS: Partial<Record<Result, string>> = {
  id_taken:
    'an earlier import gave its id to a comment of another time; if this is another source, name it with --source',
  no_parent: 'its parent has been erased',
  no_comment: 'the comment that it likes is deleted, or was never imported',
  blocked: 'the followed user has blocked the follower',
  pending: 'it was not applied',
};

export interface Note {
  reason: string;
  count: number;
  /** The first few. */
  lines: number[];
}

const noCounts = () => ({ read: 0, imported: 0, alreadyThere: 0, leftOut: 0 });
export const whole = (count: number) => count.toLocaleString('en-US');

/** Every record that is read ends as imported, already there or left out. It also shows progress. */
export class Report {
  readonly summary = {
    isDryRun: false,
    comments: noCounts(),
    likes: noCounts(),
    follows: noCounts(),
    /** Of the imported comments. */
    statuses: { visible: 0, held: 0, hidden: 0, deleted: 0 },
    someTargets: [] as string[],
    leftOut: [] as Note[],
    warnings: [] as Note[],
  };
  readonly #detailsFile: number | undefined;
  #progress = { stage: '', count: 0, shownAt: performance.now() };

  constructor(isDryRun: boolean, detailsFile?: number) {
    this.summary.isDryRun = isDryRun;
    this.#detailsFile = detailsFile;
  }

  advance(stage: string): void {
    const now = performance.now();
    if (stage !== this.#progress.stage) this.#progress = { stage, count: 0, shownAt: now };
    this.#progress.count++;
    if (now - this.#progress.shownAt < PROGRESS_EVERY_MS) return;
    this.#progress.shownAt = now;
    const { comments, likes, follows } = this.summary;
    const total = comments.read + (stage === 'Sorted' ? 0 : likes.read + follows.read);
    console.error(`${stage} ${whole(this.#progress.count)}${stage === 'Read' ? '' : ` of ${whole(total)}`}`);
  }

  read(kind: Kind): void {
    this.#countsOf(kind).read++;
    this.advance('Read');
  }

  leaveOut(kind: Kind, line: number, reason: string): void {
    this.#countsOf(kind).leftOut++;
    this.#note('leftOut', line, reason);
  }

  warn(line: number, reason: string): void {
    this.#note('warnings', line, reason);
  }

  settle(kind: Kind, { line, record, isContinuation }: Arranged, result: Result): void {
    if (isContinuation) return;
    this.advance(this.summary.isDryRun ? 'Checked' : 'Applied');
    const reason = REASONS[result];
    if (reason) return this.leaveOut(kind, line, reason);
    this.#countsOf(kind)[result === 'present' ? 'alreadyThere' : 'imported']++;
    if (result === 'present' || !('status' in record)) return;
    const { statuses, someTargets } = this.summary;
    statuses[record.status]++;
    if (someTargets.length < SHOWN && !someTargets.includes(record.target)) someTargets.push(record.target);
    if (result === 'orphan') this.warn(line, 'its parent is missing from its page, so it comes in as a root');
  }

  #countsOf(kind: Kind) {
    return this.summary[kind === 'comments' || kind === 'follows' ? kind : 'likes'];
  }

  #note(list: 'leftOut' | 'warnings', line: number, reason: string): void {
    const notes = this.summary[list];
    const note = notes.find((one) => one.reason === reason) ?? { reason, count: 0, lines: [] };
    if (note.count++ === 0) notes.push(note);
    note.lines = [...note.lines, line].sort((a, b) => a - b).slice(0, SHOWN);
    if (this.#detailsFile === undefined) return;
    writeSync(this.#detailsFile, `${JSON.stringify({ line, isLeftOut: list === 'leftOut', reason })}\n`);
  }
}
