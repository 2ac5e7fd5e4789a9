// One target's comments: loading them, and keeping them live.
import { type Comment, hasCode, type TargetEvent } from '../../client/index.ts';
import { Store } from '../../shared/store.ts';
import { Draft } from '../draft.ts';
import type { Visitor } from '../visitor.ts';
import { type Listed, Reads, type Sort, withReplies } from './reads.ts';
import { type Layout, type Row, rowsOf, type Thread, Threads, unshownCount } from './threads.ts';

const RECOUNT_MS = 1000;

export class Board extends Store {
  readonly visitor: Visitor;
  readonly target: string;
  readonly threads: Threads;
  readonly draft = new Draft();
  sort: Sort;
  /** Undefined until the first page has come. */
  about: { commentCount: number; isClosed: boolean; maxCharacters: number; editWindowSeconds: number } | undefined;
  nextCursor: string | null = null;
  isLoading = false;
  isLive = true;
  error: unknown;
  linkedId: string | undefined;
  /** For screen readers. */
  announcement: 'posted' | 'held' | 'deleted' | undefined;
  guestName = '';
  readonly #signal: AbortSignal;
  readonly #reads: Reads;
  #heldReplies: Comment[] = [];
  /** For each load under way, the events that its answer may be too old to show. */
  readonly #missed = new Set<TargetEvent[]>();
  #walk = new AbortController();
  #unsubscribe: (() => void) | undefined;
  #recount: ReturnType<typeof setTimeout> | undefined;

  constructor(visitor: Visitor, target: string, sort: Sort, layout: Layout, signal: AbortSignal) {
    super();
    this.visitor = visitor;
    this.target = target;
    this.sort = sort;
    this.threads = new Threads(layout);
    this.#signal = signal;
    this.#reads = new Reads(visitor, target);
  }

  isOwn({ author }: { author: { id: string } | null }): boolean {
    return author !== null && author.id === this.visitor.user?.id;
  }

  /** Starts the list again. A thread in which the reader is writing stays. */
  reload(sort = this.sort): Promise<void> {
    if (this.#signal.aborted) return Promise.resolve();
    const { visitor, threads } = this;
    this.sort = sort;
    this.#walk.abort();
    this.#walk = new AbortController();
    return this.#loadList(async (signal) => {
      if (!this.about) await visitor.identify();
      const { about, page, held } = await this.#reads.start(sort, signal);
      threads.clear();
      for (const row of threads.list.flatMap(rowsOf)) if (!row.isSending) void this.refresh(row);
      this.about = about;
      this.#heldReplies = held.filter(({ parentId }) => parentId !== null);
      this.#add(held.filter(({ parentId }) => parentId === null));
      this.#addPage(page);
      this.#unsubscribe ??= this.#follow(page.cursor);
    });
  }

  loadMore(): Promise<void> {
    return this.#loadList(async (signal) => {
      const page = await this.#reads.page(this.sort, signal, this.nextCursor ?? undefined).catch((error: unknown) => {
        // Too old to go on from.
        if (hasCode(error, 'invalid_cursor')) void this.reload();
        throw error;
      });
      this.#addPage(page);
    });
  }

  async loadReplies(thread: Thread): Promise<void> {
    const { root, replies } = thread;
    const known = new Set(replies.map(({ id }) => id));
    thread.isLoading = true;
    root.error = undefined;
    await this.#catchingUp(async () => {
      for (let isDone = false; !isDone; ) {
        const { items, nextCursor } = await this.#reads.replies(root.id, thread.cursor);
        this.#add(items);
        thread.cursor = nextCursor ?? thread.cursor;
        isDone = nextCursor === null || items.some(({ id }) => !known.has(id));
        // A reply that was approved late sits before the cursor.
        if (nextCursor === null && unshownCount(thread) > 0) thread.cursor = undefined;
      }
    }).catch((error: unknown) => {
      root.error = error;
    });
    thread.isLoading = false;
    this.changed();
  }

  /** Brings a linked comment onto the page, wherever in the lists it is. */
  async reveal(id: string): Promise<Row | undefined> {
    let row: Row | undefined;
    await this.#catchingUp(async () => {
      const found = await this.#reads.withRoot(id);
      if (found.length === 0) return;
      this.threads.showFresh();
      this.#add(found, 'first');
      row = found.map((comment) => this.threads.find(comment)).at(-1);
      this.linkedId = id;
    }).catch((error: unknown) => {
      this.error = error;
    });
    this.changed();
    return row;
  }

  async showFresh(): Promise<void> {
    if (this.threads.overflowCount > 0) return this.reload('new');
    this.threads.showFresh();
    this.changed();
  }

  #addPage({ items, nextCursor }: { items: Listed[]; nextCursor: string | null }): void {
    this.nextCursor = nextCursor;
    this.threads.fresh = this.threads.fresh.filter(({ root }) => !items.some(({ id }) => id === root.id));
    this.#add(items);
  }

  #add(items: Listed[], place?: 'first'): void {
    for (const comment of withReplies(items)) this.threads.put(comment, place);
    // A held reply can be shown only once its root is.
    this.#heldReplies = this.#heldReplies.filter(
      (reply) => !(this.threads.threadOf(reply.rootId) && this.threads.put(reply)),
    );
  }

  async #loadList(load: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const signal = AbortSignal.any([this.#signal, this.#walk.signal]);
    Object.assign(this, { isLoading: true, error: undefined });
    const error = await this.#catchingUp(() => load(signal)).catch((error: unknown) => error);
    if (!signal.aborted) Object.assign(this, { isLoading: false, error });
    this.changed();
  }

  async #catchingUp(load: () => Promise<void>): Promise<void> {
    const missed: TargetEvent[] = [];
    this.#missed.add(missed);
    this.changed();
    await load().finally(() => this.#missed.delete(missed));
    for (const event of missed) this.#hear(event);
  }

  #follow(cursor: string): () => void {
    return this.visitor.client.subscribe(`target:${this.target}`, {
      cursor,
      onReload: () => void this.reload(),
      // The target was closed to this reader, or their token ran out. Loading again tells which.
      onRefused: () => {
        this.#unsubscribe = undefined;
        this.threads.clear();
        setTimeout(() => void this.reload(), RECOUNT_MS);
      },
      onLive: (isLive) => {
        this.isLive = isLive;
        this.changed();
      },
      onEvents: (events) => {
        for (const event of events) {
          for (const missed of this.#missed) missed.push(event);
          this.#hear(event);
        }
        this.changed();
      },
    });
  }

  #hear(event: TargetEvent): void {
    const { threads, about } = this;
    if (event.kind === 'target.changed' && about) about.isClosed = event.isClosed;
    if (event.kind === 'comment.added' || event.kind === 'comment.removed') this.#recountSoon();
    if (event.kind === 'comment.added' && this.isOwn(event) && !threads.find(event)) {
      // A post can be pushed before the answer that tells its id.
      const isIt = (row: Row) =>
        row.id === row.key && row.isSending && row.text === event.text && row.parentId === event.parentId;
      Object.assign(threads.list.flatMap(rowsOf).find(isIt) ?? {}, { id: event.id, rootId: event.rootId });
    }
    const row = event.kind === 'comment.removed' ? threads.find(event) : undefined;
    // Its author still sees a comment that was held or hidden.
    if (row && this.isOwn(row)) void this.refresh(row);
    else threads.hear(event, this.sort !== 'new' && this.nextCursor === null);
  }

  /** A read by id never trails an outcome. */
  async refresh(row: Row): Promise<void> {
    await this.#catchingUp(async () => {
      const comment = await this.#reads
        .one(row.id)
        .catch((error: unknown) => (hasCode(error, 'not_found') ? null : undefined));
      if (comment === null || comment?.text === null) this.threads.remove(row, row.heightPx);
      else Object.assign(row, comment);
    });
    this.changed();
  }

  // Events cannot be counted: a page may already include one.
  #recountSoon(): void {
    this.#recount ??= setTimeout(async () => {
      this.#recount = undefined;
      const counts = await this.#reads.counts(this.#signal).catch(() => undefined);
      if (counts && this.about) this.about.commentCount = counts.commentCount;
      this.changed();
    }, RECOUNT_MS);
  }
}
