// A target filled through HTTP: a week of root comments, one with a twentieth of all as its replies, and skewed likes.
import { type Client, forEach, tokenFor, upTo, waitUntil } from './lab/client.ts';
import { progress } from './lab/report.ts';
import type { PlannedRequest } from './lab/wrk.ts';

const WEEK_MS = 7 * 86_400_000;
const CONCURRENCY = 256;
const service = tokenFor('backend', { roles: ['service'], exp: Math.floor(Date.now() / 1000) + 86_400 });
const TEXT = 'I have watched this five times and the ending still gets me, number';

/** What a search is timed for, and which comments have it. The last is common, but in none of the newer half. */
export const SEARCHES: [name: string, q: string, isIn: (index: number, size: number) => boolean][] = [
  ['a word in every comment', 'ending', () => true],
  ['a word in 1 of 100', 'soundtrack', (index) => index % 100 === 0],
  ['a word in 1 of 250', 'subtitles', (index) => index % 250 === 1],
  ['a rare word', 'zeppelin', (index, size) => index % Math.ceil(size / 5) === 2],
  ['a common Chinese phrase', '这个视频我看过', (index) => index % 10 === 0],
  ['a rare Chinese word of common letters', '频看', (index, size) => index % Math.ceil(size / 5) === 3],
  ['a word that was once common', 'premiere', (index, size) => index < size / 2],
];

export interface Listed {
  items: { id: string; likeCount: number }[];
  nextCursor: string | null;
}

export class FilledTarget {
  readonly path: string;
  readonly size: number;
  /** Always the hottest. */
  busyRootId = '';
  /** Sent or planned so far. */
  likeCount = 0;
  commentCount = 0;
  readonly #client: Client;
  readonly #rootIds: string[] = [];
  #userCount = 0;

  constructor(client: Client, name: string, size: number) {
    this.#client = client;
    this.path = `/v1/targets/${name}/comments`;
    this.size = size;
  }

  async fill(): Promise<void> {
    const replyCount = Math.floor(this.size / 20);
    const rootCount = this.size - replyCount - 1;
    const done = progress(this.path, this.size - 1);
    const now = Date.now();
    this.busyRootId = await this.#post({}, true);
    await forEach(upTo(rootCount), CONCURRENCY, async (index) => {
      const createdAt = new Date(now - WEEK_MS * (1 - index / rootCount)).toISOString();
      this.#rootIds[index] = await this.#post({ createdAt });
      done();
    });
    await forEach(upTo(replyCount), CONCURRENCY, () => this.reply().then(done));
    // Zipf's law: the comment of rank r has 1/r of the likes of the first.
    const mostLikes = Math.ceil(this.size / 200);
    const liked = upTo(mostLikes).flatMap((rank) => upTo(Math.floor(mostLikes / (rank + 1))).map(() => rank));
    await forEach(liked, CONCURRENCY, (rank) => this.like(this.someRoot(rank)));
    await this.drain();
  }

  /** A large prime stride, so that neighbouring numbers give unrelated comments. */
  someRoot(number: number): string {
    return this.#rootIds[(number * 7919) % this.#rootIds.length] as string;
  }

  like(id: string, waits = false): Promise<unknown> {
    this.likeCount++;
    return this.#client.call('PUT', `/v1/comments/${id}/like`, this.#asNewUser(waits));
  }

  reply(waits = false): Promise<string> {
    return this.#post({ parentId: this.busyRootId }, waits);
  }

  /** Likes and replies, nine to one, each by a new user. All of them must then be sent. */
  planWrites(count: number): PlannedRequest[] {
    this.likeCount += count - Math.ceil(count / 10);
    return upTo(count).map((index) => ({
      ...this.#asNewUser(false),
      ...(index % 10 === 0
        ? { method: 'POST', path: this.path, body: this.#newComment({ parentId: this.busyRootId }) }
        : { method: 'PUT', path: `/v1/comments/${this.someRoot(index)}/like` }),
    }));
  }

  /** Until every comment posted so far is counted. */
  drain(): Promise<void> {
    const path = this.path.replace(/\/comments$/, '');
    const isCounted = async () =>
      (await this.#client.call<{ commentCount: number }>('GET', path)).commentCount === this.commentCount;
    return waitUntil(`${path} has ${this.commentCount} comments`, isCounted, 1_800_000);
  }

  /** Walks the hot order to its end, checks that it has every root once, and gives the path of the last 20. */
  async findLastPage(): Promise<string> {
    const rootCount = this.#rootIds.length + 1;
    const seen = new Set<string>();
    let cursor = '';
    while (seen.size < rootCount - 20) {
      const limit = Math.min(100, rootCount - 20 - seen.size);
      const expectedCount = seen.size + limit;
      const page = await this.#client.call<Listed>('GET', `${this.path}?limit=${limit}${cursor}`);
      for (const { id } of page.items) seen.add(id);
      if (seen.size !== expectedCount) throw new Error(`The walk of ${this.path} repeats or ends early.`);
      cursor = `&cursor=${page.nextCursor}`;
    }
    const lastPath = `${this.path}?limit=20${cursor}`;
    const last = await this.#client.call<Listed>('GET', lastPath);
    for (const { id } of last.items) seen.add(id);
    if (seen.size !== rootCount || last.nextCursor) throw new Error(`The last page of ${this.path} is wrong.`);
    return lastPath;
  }

  #newComment(fields: object): object {
    const index = this.commentCount++;
    const words = SEARCHES.slice(1).flatMap(([, q, isIn]) => (isIn(index, this.size) ? [q] : []));
    return { text: [TEXT, index, ...words].join(' '), ...fields };
  }

  async #post(fields: object, waits = false): Promise<string> {
    const body = this.#newComment(fields);
    return (await this.#client.call<{ id: string }>('POST', this.path, { ...this.#asNewUser(waits), body })).id;
  }

  #asNewUser(waits: boolean) {
    const headers = {
      'hubbub-user': `user-${this.#userCount}`,
      'idempotency-key': `${this.#userCount++}`,
      ...(waits && { prefer: 'wait=30' }),
    };
    return { token: service, headers };
  }
}
