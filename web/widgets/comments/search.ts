// A search of one target's comments.
import type { TargetEvent } from '../../client/index.ts';
import type { Board } from './board.ts';
import { type Row, toRow, update } from './threads.ts';

/** A page may be empty and not the last. After this many, the reader is asked whether to go on. */
const MAX_EMPTY_PAGES = 3;

export class Search {
  isOpen = false;
  /** What the results are for. Empty while the comments are shown as usual. */
  words = '';
  rows: Row[] = [];
  nextCursor: string | null = null;
  isLoading = false;
  error: unknown;
  readonly #board: Board;
  #running = new AbortController();

  constructor(board: Board) {
    this.#board = board;
  }

  toggle(): void {
    this.isOpen = !this.isOpen;
    void this.start('');
  }

  start(words: string): Promise<void> {
    Object.assign(this, { words: words.trim(), rows: [], nextCursor: null });
    return this.load();
  }

  async load(): Promise<void> {
    const board = this.#board;
    this.#running.abort();
    this.#running = new AbortController();
    const { signal } = this.#running;
    Object.assign(this, { isLoading: this.words !== '', error: undefined });
    board.changed();
    try {
      for (let count = 0; this.words && count < MAX_EMPTY_PAGES; count++) {
        const query = { q: this.words, target: board.target, cursor: this.nextCursor ?? undefined };
        const { items, nextCursor } = await board.visitor.client.call('GET /v1/comments/search', { query, signal });
        signal.throwIfAborted();
        this.rows.push(...items.map(toRow));
        this.nextCursor = nextCursor;
        if (items.length > 0 || nextCursor === null) break;
      }
    } catch (error) {
      if (signal.aborted) return;
      this.error = error;
    }
    this.isLoading = false;
    board.changed();
  }

  /** What is taken back leaves the results too. */
  hear(event: TargetEvent): void {
    if (event.kind === 'comment.removed') this.rows = this.rows.filter(({ id }) => id !== event.id);
    if (event.kind === 'comment.edited') for (const row of this.rows) if (row.id === event.id) update(row, event);
  }
}
