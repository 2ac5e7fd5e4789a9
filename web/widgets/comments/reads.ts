// Pages are the same for everyone. These add what differs for the reader.
import type { Comment } from '../../client/index.ts';
import type { Visitor } from '../visitor.ts';

export const SORTS = ['hot', 'new', 'old'] as const;
export type Sort = (typeof SORTS)[number];
export type Listed = Comment & { replies?: Comment[]; isLiked?: boolean };

export const withReplies = (items: Listed[]): Listed[] => items.flatMap((item) => [item, ...(item.replies ?? [])]);

export class Reads {
  readonly #visitor: Visitor;
  readonly #params: { target: string };

  constructor(visitor: Visitor, target: string) {
    this.#visitor = visitor;
    this.#params = { target };
  }

  async start(sort: Sort, signal: AbortSignal) {
    const { client, user } = this.#visitor;
    const query = { ...this.#params, status: 'held' } as const;
    const [settings, counts, page, held] = await Promise.all([
      client.call('GET /v1/comment-settings', { signal }),
      this.counts(signal),
      this.page(sort, signal),
      user && client.call('GET /v1/me/comments', { query, signal }).catch(() => undefined),
    ]);
    signal.throwIfAborted();
    return { about: { ...settings, ...counts }, page, held: held?.items ?? [] };
  }

  counts(signal: AbortSignal) {
    return this.#visitor.client.call('GET /v1/targets/:target', { params: this.#params, signal });
  }

  one(id: string) {
    return this.#visitor.client.call('GET /v1/comments/:id', { params: { id } });
  }

  async page(sort: Sort, signal: AbortSignal, cursor?: string) {
    const input = { params: this.#params, query: { sort, cursor }, signal };
    const page = await this.#visitor.client.call('GET /v1/targets/:target/comments', input);
    await this.#markLiked(page.items);
    signal.throwIfAborted();
    return page;
  }

  async replies(id: string, cursor: string | undefined) {
    const page = await this.#visitor.client.call('GET /v1/comments/:id/replies', { params: { id }, query: { cursor } });
    await this.#markLiked(page.items);
    return page;
  }

  /** The root, then the comment if it is a reply. Nothing if it is under another target. */
  async withRoot(id: string): Promise<Listed[]> {
    const { comment, root } = await this.#visitor.client.call('GET /v1/comments/:id/context', { params: { id } });
    if (!root || comment.target !== this.#params.target) return [];
    const found = root.id === id ? [root] : [root, comment];
    await this.#markLiked(found);
    return found;
  }

  /** The comments are worth showing even if this fails. */
  async #markLiked(items: Listed[]): Promise<void> {
    const { client, user } = this.#visitor;
    const comments = withReplies(items).filter(({ likeCount }) => likeCount > 0);
    if (!user || comments.length === 0) return;
    const input = { params: this.#params, query: { commentId: comments.map(({ id }) => id) }, retryForMs: 0 };
    const liked = await client.call('GET /v1/targets/:target/liked', input).catch(() => undefined);
    for (const comment of liked ? comments : []) comment.isLiked = liked?.commentIds.includes(comment.id);
  }
}
