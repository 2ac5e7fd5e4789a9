// One target's comments: loading them, and keeping them live.
import { type Comment, hasCode, type TargetEvent } from '../../client/index.ts';
import { Store } from '../../shared/store.ts';
import type { Visitor } from '../visitor.ts';
import { watchDecisions } from './decisions.ts';
import { type Listed, Reads, type Sort, withReplies } from './reads.ts';
import { Search } from './search.ts';
import type { Site } from './site.ts';
import { type Layout, placeholderOf, type Row, type Thread, Threads, unshownCount, update } from './threads.ts';
import { Writing } from './writing.ts';

const RECOUNT_MS = 1000;

/** Shown where the reader asked for what failed. Without `retry`, trying again would not help. */
interface LoadFailure {
  at: 'top' | 'end' | 'link';
  error: unknown;
  retry?(): unknown;
}

export class Board extends Store {
  readonly visitor: Visitor;
  readonly target: string;
  readonly site: Site;
  readonly threads: Threads;
  readonly reads: Reads;
  readonly search = new Search(this);
  /** It comes with `about`. */
  writing!: Writing;
  /** Of the list that is shown. */
  sort: Sort;
  /** Of the list that is being loaded in its place. */
  nextSort: Sort | undefined;
  /** Undefined until the first page has come. */
  about: Awaited<ReturnType<Reads['start']>>['about'] | undefined;
  nextCursor: string | null = null;
  isLoading = false;
  isLive = true;
  failure: LoadFailure | undefined;
  linkedId: string | undefined;
  /** For screen readers. */
  announcement: 'posted' | 'held' | 'deleted' | undefined;
  guestName = '';
  /** Called once the first page is shown. */
  onReady: (() => void) | undefined;
  readonly #signal: AbortSignal;
  #heldReplies: Comment[] = [];
  /** For each load under way, the events that its answer may be too old to show. */
  readonly #missed = new Set<TargetEvent[]>();
  #walk = new AbortController();
  #unsubscribe: (() => void) | undefined;
  #recount: ReturnType<typeof setTimeout> | undefined;

  constructor(visitor: Visitor, target: string, sort: Sort, layout: Layout, site: Site) {
    super();
    this.visitor = visitor;
    this.target = target;
    this.sort = sort;
    this.site = site;
    this.threads = new Threads(layout, (row) => this.writing.hasWork(row));
    this.reads = new Reads(visitor, target);
    this.#signal = visitor.options.signal;
    visitor.listeners.add(() => this.changed());
    watchDecisions(this);
  }

  isOwn({ author }: { author: { id: string } | null }): boolean {
    return author !== null && author.id === this.visitor.lastUser?.id;
  }

  /** Starts the list again. A thread in which the reader is writing stays. */
  reload(sort = this.nextSort ?? this.sort): Promise<void> {
    if (this.#signal.aborted) return Promise.resolve();
    const { visitor, threads } = this;
    this.nextSort = sort;
    this.#walk.abort();
    this.#walk = new AbortController();
    return this.#loadList({ at: 'top', retry: () => this.reload(sort) }, async (signal) => {
      if (!this.about) await visitor.identify();
      const { about, page, withheld } = await this.reads.start(sort, signal);
      const isFirst = !this.about;
      threads.clear();
      for (const row of threads.rows) void this.refresh(row);
      Object.assign(this, { about, sort });
      this.writing ??= new Writing(this);
      this.#heldReplies = withheld.filter(({ parentId }) => parentId !== null);
      this.#add(withheld.filter(({ parentId }) => parentId === null));
      this.#addPage(page);
      this.#unsubscribe ??= this.#follow(page.cursor);
      if (isFirst) void this.writing.resume().then(this.onReady);
    });
  }

  loadMore(): Promise<void> {
    return this.#loadList({ at: 'end' }, async (signal) => {
      const page = await this.reads.page(this.sort, signal, this.nextCursor ?? undefined).catch((error: unknown) => {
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
    thread.error = undefined;
    await this.#catchingUp(async () => {
      for (let isDone = false; !isDone; ) {
        const { items, nextCursor } = await this.reads.replies(root.id, thread.cursor);
        this.#add(items);
        thread.cursor = nextCursor ?? thread.cursor;
        isDone = nextCursor === null || items.some(({ id }) => !known.has(id));
        // A reply that was approved late sits before the cursor.
        if (nextCursor === null && unshownCount(thread) > 0) thread.cursor = undefined;
      }
    }).catch((error: unknown) => {
      thread.error = error;
    });
    thread.isLoading = false;
    this.changed();
  }

  /** Shows a linked comment with what it answers, wherever in the lists they are. */
  async reveal(id: string, retry: () => unknown): Promise<Row | undefined> {
    if (this.failure?.at === 'link') this.failure = undefined;
    this.threads.showFresh();
    this.linkedId = id;
    const row = await this.#fetch(id).catch((error: unknown) => {
      const isGone = hasCode(error, 'not_found', 'invalid_request');
      this.failure = isGone ? { at: 'link', error: { code: 'link_gone' } } : { at: 'link', error, retry };
      return undefined;
    });
    this.changed();
    return row;
  }

  /** The row of a comment that the reader is answering or editing, even if the comment is gone. */
  async bring(id: string): Promise<Row | undefined> {
    const orPlaceholder = (error: unknown) =>
      hasCode(error, 'not_found') ? this.threads.put(placeholderOf(id, this.target), 'first') : undefined;
    return this.threads.byId(id) ?? this.#fetch(id).catch(orPlaceholder);
  }

  async #fetch(id: string): Promise<Row | undefined> {
    await this.#catchingUp(async () => {
      const found = await this.reads.inContext(id);
      if (this.threads.fresh.some(({ root }) => root.id === found[0]?.id)) this.threads.showFresh();
      this.#add(found, 'first');
    });
    return this.threads.byId(id);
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

  async #loadList(ifFailed: Omit<LoadFailure, 'error'>, load: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const signal = AbortSignal.any([this.#signal, this.#walk.signal]);
    Object.assign(this, { isLoading: true, failure: undefined });
    const failure = await this.#catchingUp(() => load(signal)).catch((error: unknown) => ({ ...ifFailed, error }));
    if (!signal.aborted) Object.assign(this, { isLoading: false, nextSort: undefined, failure });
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
    this.search.hear(event);
    const row = event.kind === 'comment.removed' ? threads.find(event) : undefined;
    // Its author still sees a comment that was held or hidden.
    if (row && this.isOwn(row)) void this.refresh(row);
    else
      threads.hear(event, this.sort !== 'new' && this.nextCursor === null, (comment) => this.writing.awaits(comment));
  }

  /** A read by id never trails an outcome. */
  async refresh(row: Row): Promise<void> {
    await this.#catchingUp(async () => {
      const comment = await this.reads
        .one(row.id)
        .catch((error: unknown) => (hasCode(error, 'not_found') ? null : undefined));
      if (comment === null || comment?.text === null) this.threads.remove(row, row.heightPx);
      else if (comment) update(row, comment);
    });
    this.changed();
  }

  // Events cannot be counted: a page may already include one.
  #recountSoon(): void {
    this.#recount ??= setTimeout(async () => {
      this.#recount = undefined;
      const counts = await this.reads.counts(this.#signal).catch(() => undefined);
      if (counts && this.about) this.about.commentCount = counts.commentCount;
      this.changed();
    }, RECOUNT_MS);
  }
}
