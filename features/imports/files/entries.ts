// What every reader gives, whatever the format.
import type { CommentRecord, Kind, MarkRecord } from '../records.ts';

/** Stops the import before anything is sent. */
export class BrokenFile extends Error {
  readonly line: number;
  readonly remedy: string;

  constructor(line: number, problem: string, remedy: string) {
    super(problem);
    this.line = line;
    this.remedy = remedy;
  }
}

/** A page of the old site, which may come before or after its comments. */
export interface Page {
  kind: 'page';
  line: number;
  key: string;
  link?: string;
  id?: string;
  isPublic: boolean;
}

export interface ReadComment extends Omit<CommentRecord, 'target' | 'turn'> {
  kind: 'comments';
  line: number;
  on: { target: string } | { link: string } | { page: string };
  isHtml: boolean;
  extras?: Pick<CommentRecord, 'attachments' | 'data'>;
  warning?: string;
}

export interface ReadMark extends MarkRecord {
  kind: Exclude<Kind, 'comments'>;
  line: number;
}

export interface LeftOut {
  kind: 'left-out';
  line: number;
  of: Kind;
  reason: string;
}

export type Entry = Page | ReadComment | ReadMark | LeftOut;

/** A record that is ready to send. Those of one group must be applied in order. */
export interface Arranged {
  line: number;
  group: string;
  record: CommentRecord | MarkRecord;
  /** The rest of a long text, which the report does not count as a comment. */
  isContinuation?: boolean;
  /** Its parent is not in the file. */
  isOrphan?: boolean;
}
