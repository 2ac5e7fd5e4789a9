// Pages are the same for everyone. These add what differs for the reader.
import { type Comment, hasCode } from '../../client/index.ts';
import type { Visitor } from '../visitor.ts';
import { placeholderOf } from './threads.ts';

/** How many of the reader's latest comments are looked through for those that are held or hidden. */
const OWN_COUNT = 50;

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
    const query = { ...this.#params, limit: OWN_COUNT };
    const [settings, counts, page, own] = await Promise.all([
      client.call('GET /v1/comment-settings', { signal }),
      this.counts(signal),
      this.page(sort, signal),
      user && client.call('GET /v1/me/comments', { query, signal }).catch(() => undefined),
    ]);
    signal.throwIfAborted();
    return {
      about: { ...settings, ...counts },
      page,
      withheld: own?.items.filter(({ status }) => status !== 'visible') ?? [],
    };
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

  /** The root, what the comment answers, and the comment, each once. Nothing if it is under another target. */
  async inContext(id: string): Promise<Listed[]> {
    const input = { params: { id } };
    const { comment, parent, root } = await this.#visitor.client.call('GET /v1/comments/:id/context', input);
    if (comment.target !== this.#params.target) return [];
    const top = root ?? placeholderOf(comment.rootId, comment.target);
    const found = [...new Map([top, parent ?? top, comment].map((each) => [each.id, each])).values()];
    await this.#markLiked(found);
    return found;
  }

  /** Throws a write's error again, and adds to a ban its reason and its end. */
  readonly explain = async (error: unknown): Promise<never> => {
    if (hasCode(error, 'banned')) {
      const answer = await this.#visitor.client.call('GET /v1/me/ban').catch(() => undefined);
      error.details = answer?.ban ?? undefined;
    }
    throw error;
  };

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
