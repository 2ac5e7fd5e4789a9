// The comments on the page, and how live events change them without moving what is being read.
import type { Comment, PushedComment, TargetEvent } from '../../client/index.ts';

/** Past this many threads, new ones wait to be asked for, so a storm cannot fill the page. */
const MAX_APPENDED = 100;
const MAX_FRESH = 50;

/** A comment, with what this reader is doing to it. */
export interface Row extends Comment {
  isLiked?: boolean;
  /** Laid over `isLiked` and `likeCount` until the server agrees. */
  liking?: { isLiked: boolean; likeCount: number };
  /** Laid over its content until the edit is applied. */
  edited?: Pick<Comment, 'text' | 'attachments'>;
  /** What it measured when it was removed. It keeps that much room. */
  heightPx?: number;
  form?: 'reply' | 'edit' | 'delete' | 'report' | 'signIn';
  /** Its form was opened for a kept draft, not by a click, and must not take the focus. */
  isResumed?: boolean;
  note?: 'copied' | 'reported' | 'reportedBefore';
  error?: unknown;
}

export interface Thread {
  root: Row;
  replies: Row[];
  /** Of the last page of replies that was asked for, since later replies join that page. */
  cursor?: string;
  isLoading?: boolean;
  /** Of loading more replies. */
  error?: unknown;
}

/** What the reader can see. */
export interface Layout {
  /** Undefined if the row is below the screen, where a change moves nothing. */
  heightOf(row: Row): number | undefined;
  endsBelowScreen(thread: Thread): boolean;
}

export const toRow = (comment: Comment): Row => ({ ...comment });

/** The server leaves out pictures and fields where there are none. */
export const update = (row: Row, content: Partial<Row>): Row =>
  Object.assign(row, { attachments: undefined, data: undefined }, content);

/** Stands for a comment that is gone, so that an unfinished answer to it has a place. */
export const placeholderOf = (id: string, target: string): Comment => ({
  ...{ id, target, rootId: id, parentId: null, author: null, replyTo: null, text: null, status: 'deleted' },
  ...{ likeCount: 0, replyCount: 0, createdAt: '', editedAt: null, isPinned: false, isByOwner: false },
});

const rowsOf = ({ root, replies }: Thread): Row[] => [root, ...replies];
export const isRemoved = (row: Row): boolean => row.text === null;
const isPublic = (row: Row) => row.status === 'visible';
export const unshownCount = ({ root, replies }: Thread): number => root.replyCount - replies.filter(isPublic).length;

export class Threads {
  list: Thread[] = [];
  /** New roots that wait to be asked for, oldest first. */
  fresh: Thread[] = [];
  /** New roots that there was no room to keep. */
  overflowCount = 0;
  readonly #layout: Layout;
  readonly #hasWork: (row: Row) => boolean;

  /** A row that has work is never dropped, since the reader would lose sight of what they wrote. */
  constructor(layout: Layout, hasWork: (row: Row) => boolean) {
    this.#layout = layout;
    this.#hasWork = hasWork;
  }

  /** Those on the page. */
  get rows(): Row[] {
    return this.list.flatMap(rowsOf);
  }

  byId(id: string | undefined): Row | undefined {
    return id === undefined ? undefined : this.rows.find((row) => row.id === id);
  }

  threadOf(rootId: string): Thread | undefined {
    const isIt = ({ root }: Thread) => root.id === rootId;
    return this.list.find(isIt) ?? this.fresh.find(isIt);
  }

  find({ id, rootId }: Pick<Comment, 'id' | 'rootId'>): Row | undefined {
    const thread = this.threadOf(rootId);
    return thread && rowsOf(thread).find((row) => row.id === id);
  }

  /** Updates the comment where it is, or else adds it. A reply needs its root. */
  put(comment: Comment, place: 'first' | 'last' = 'last'): Row {
    const known = this.find(comment);
    if (known) return update(known, { ...comment, heightPx: undefined });
    const row = toRow(comment);
    const replies = this.threadOf(comment.rootId)?.replies;
    if (comment.parentId === null) this.list[place === 'first' ? 'unshift' : 'push']({ root: row, replies: [] });
    else replies?.splice(replies.findLastIndex(({ createdAt }) => createdAt <= row.createdAt) + 1, 0, row);
    return row;
  }

  /** The reader's new comment goes where they saw it on its way, unless it is on the page already. */
  putOwn(comment: Comment): Row {
    this.fresh = this.fresh.filter(({ root }) => root.id !== comment.id);
    const known = this.find(comment);
    if (known || comment.parentId === null) return known ?? this.put(comment, 'first');
    const row = toRow(comment);
    this.threadOf(comment.rootId)?.replies.push(row);
    return row;
  }

  drop(row: Row): void {
    const isOther = ({ root }: Thread) => root !== row;
    this.list = this.list.filter(isOther);
    this.fresh = this.fresh.filter(isOther);
    const thread = this.threadOf(row.rootId);
    if (thread) thread.replies = thread.replies.filter((reply) => reply !== row);
  }

  /** Its text goes at once. With a height, or with something that hangs on it, a placeholder stays. */
  remove(row: Row, heightPx?: number): void {
    update(row, { text: null, author: null, replyTo: null, status: 'deleted', isPinned: false, heightPx });
    if (row.form !== 'reply' && row.form !== 'edit') row.form = undefined;
    for (const reply of this.threadOf(row.rootId)?.replies ?? []) if (reply.parentId === row.id) reply.replyTo = null;
    const thread = row.parentId === null ? this.threadOf(row.id) : undefined;
    const hasReplies = thread && (row.replyCount > 0 || thread.replies.length > 0);
    if (heightPx === undefined && !hasReplies && !this.#hasWork(row)) this.drop(row);
  }

  /** What the reader is writing stays. */
  clear(): void {
    this.list = this.list.filter((thread) => rowsOf(thread).some(this.#hasWork));
    for (const thread of this.list)
      Object.assign(thread, { replies: thread.replies.filter(this.#hasWork), cursor: undefined });
    this.fresh = [];
    this.overflowCount = 0;
  }

  showFresh(): void {
    this.list.unshift(...this.fresh.splice(0).reverse());
  }

  /**
   * `mayAppend` says that the end of the list is shown, and is where a new root belongs.
   * `isAwaited` says that a comment is the reader's own, and already has its room on the page.
   */
  hear(event: TargetEvent, mayAppend: boolean, isAwaited: (comment: Comment) => boolean): void {
    if (event.kind === 'target.changed') {
      for (const { root } of this.list) root.isPinned = root.id === event.pinnedId && !isRemoved(root);
    }
    if (!('rootId' in event)) return;
    const row = this.find(event);
    if (event.kind === 'comment.added') {
      const comment = this.#complete(event);
      if (!row && isAwaited(comment)) this.putOwn(comment);
      else if (!row) this.#admit(comment, mayAppend);
      else if (row.status !== 'visible') this.put(comment);
    } else if (event.kind === 'comment.removed') {
      if (row) this.remove(row, this.#layout.heightOf(row));
    } else if (event.kind === 'comment.edited') {
      if (row && !isRemoved(row)) update(row, event);
    } else if (row) {
      Object.assign(row, event);
    }
  }

  /** What a push leaves out is taken from the same people's other comments. */
  #complete(pushed: PushedComment): Comment {
    const { rows } = this;
    const lastBy = (id: string | undefined) => rows.findLast(({ author }) => author && author.id === id);
    const earlier = lastBy(pushed.author.id);
    return {
      ...pushed,
      author: { badges: [], ...(earlier?.author ?? pushed.author) },
      replyTo: lastBy(pushed.replyTo?.id)?.author ?? null,
      isPinned: false,
      isByOwner: earlier?.isByOwner ?? false,
    };
  }

  #admit(comment: Comment, mayAppend: boolean): void {
    const thread = this.threadOf(comment.rootId);
    if (comment.parentId !== null) {
      if (!thread || unshownCount(thread) > 1 || thread.replies.length >= MAX_APPENDED) return;
      if (thread === this.list.at(-1) || this.#layout.endsBelowScreen(thread)) thread.replies.push(toRow(comment));
    } else if (this.list.length === 0 || (mayAppend && this.list.length < MAX_APPENDED)) {
      this.put(comment);
    } else if (this.fresh.push({ root: toRow(comment), replies: [] }) > MAX_FRESH) {
      this.fresh.shift();
      this.overflowCount++;
    }
  }
}
