// Data of every kind, under numbered keys. A key is a user with their target, its first thread and their chat.
// Key 0, the star, has half of everything, so it grows with the scene. Every other key keeps the same small amount.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf, tokenOf } from '../bench/workloads.ts';
import { type Call, Client, forEach, tokenFor, upTo, waitUntil } from '../lab/client.ts';
import type { Installation } from '../lab/installation.ts';

/** Comments in the scene for each key. */
const SIZE_PER_KEY = 20;
/** For each record of a kind that has to be written through HTTP. */
const SIZE_PER_WRITE = 10;
const WEEK_MS = 7 * 86_400_000;

export const staffToken = tokenFor('staff', {
  roles: ['admin', 'moderator', 'agent', 'service'],
  exp: Math.floor(Date.now() / 1000) + 86_400,
});

export interface Answer {
  id: string;
  eventId: string;
  status?: string;
  items: { id: string }[];
}

interface Status {
  partitions: { backlog: number | null; mail: number }[];
  projections: { name: string; lagChanges: number }[];
}

/** The key of the nth record of a kind. */
const keyOf = (index: number, perKey: number) => (index % 2 === 0 ? 0 : 1 + Math.floor(index / perKey));

function* records(from: number, to: number): Generator<object> {
  for (let index = from; index < to; index++) {
    const createdAt = new Date(Date.now() - WEEK_MS + 1000 * (index % 500_000)).toISOString();
    const key = keyOf(index, SIZE_PER_KEY);
    const [target, own, root, other] = [`target-${key}`, `user-${key}`, `root-${key}`, `other-${index}`];
    const comment = { target, authorId: own, authorName: own, text: textOf(index), createdAt };
    if (index === 0 || index % SIZE_PER_KEY === 1) yield { ...comment, id: root, createdAt: '2020-01-01T00:00:00Z' };
    else if (index % 8 < 4) yield { ...comment, id: index, parentId: root };
    else yield { ...comment, id: index, status: index % 40 >= 36 ? 'held' : 'visible' };
    if (index % 4 >= 2) continue;
    yield { type: 'like', commentId: root, userId: other, createdAt };
    yield { type: 'like', target, userId: other, createdAt };
    yield index % 8 < 4
      ? { type: 'follow', userId: other, followedId: own, createdAt }
      : { type: 'follow', userId: own, followedId: `other-${index - 4}`, createdAt };
  }
}

export class Scene {
  readonly hubbub: Installation;
  readonly client: Client;
  readonly rootIds: string[] = [];
  readonly sessionIds: string[] = [];
  size = 0;

  constructor(hubbub: Installation) {
    this.hubbub = hubbub;
    this.client = new Client(hubbub.nodes);
  }

  get keyCount(): number {
    return 1 + this.size / SIZE_PER_KEY;
  }

  /** Takes a method and a path. A write is waited for, and must end as expected. */
  async ask(request: string, call: Call = {}, expected = 'applied'): Promise<Answer> {
    const [method, path] = request.split(' ') as ['GET' | 'POST', string];
    const body = call.body ?? (method === 'GET' ? undefined : {});
    const answer = await this.client.call<Answer>(method, path, { ...call, body, headers: { prefer: 'wait=30' } });
    if (method === 'GET' || !answer.eventId) return answer;
    let outcome = answer;
    while (outcome.status === 'accepted' || outcome.status === 'pending')
      outcome = await this.ask(`GET /v1/events/${answer.eventId}`, { token: call.token });
    if (outcome.status !== expected) throw new Error(`${request}: ${JSON.stringify(outcome)}`);
    return answer;
  }

  /** What can be imported of the step to this size. */
  writeImportFile(size: number): string {
    const file = join(this.hubbub.folder, `scene-${size}.jsonl`);
    writeFileSync(file, [...records(this.size, size)].map((record) => `${JSON.stringify(record)}\n`).join(''));
    return file;
  }

  /** The rest of that step, once the file has been imported. */
  async grow(size: number): Promise<void> {
    const earlierSize = this.size;
    this.size = size;
    await this.settle();
    await forEach(upTo(this.keyCount).slice(this.rootIds.length), 64, async (key) => {
      const { items } = await this.ask(`GET /v1/targets/target-${key}/comments?sort=old&limit=1`);
      this.rootIds[key] = items[0]?.id as string;
      await this.ask(`PUT /v1/targets/target-${key}`, { token: staffToken, body: { ownerId: `user-${key}` } });
      const token = tokenOf(key);
      this.sessionIds[key] = (await this.ask('POST /v1/sessions', { token })).id;
      await this.ask(`POST /v1/sessions/${this.sessionIds[key]}/handoff`, { token });
    });
    const indexes = upTo(size / SIZE_PER_WRITE).slice(earlierSize / SIZE_PER_WRITE);
    await forEach(indexes, 64, (index) => this.#write(index, keyOf(index, SIZE_PER_KEY / SIZE_PER_WRITE)));
    await this.settle();
  }

  /** Until no event, message or change waits. */
  settle(): Promise<void> {
    const isSettled = async () => {
      const { partitions, projections } = await this.client.call<Status>('GET', '/v1/admin/status', {
        token: staffToken,
      });
      return (
        partitions.every(({ backlog, mail }) => !backlog && !mail) &&
        projections.every(({ lagChanges }) => lagChanges === 0)
      );
    };
    return waitUntil('nothing waits', isSettled, 1_800_000);
  }

  #write(index: number, key: number): Promise<unknown> {
    const [own, other] = [{ token: tokenOf(key) }, { token: tokenFor(`other-${index}`) }];
    const [target, parentId] = [`/v1/targets/target-${key}`, this.rootIds[key]];
    return Promise.all([
      this.ask(`POST ${target}/comments`, { ...other, body: { text: textOf(index), parentId } }),
      this.ask(`POST ${target}/views`, other),
      this.ask(`POST /v1/comments/${parentId}/reports`, other),
      this.ask(`PUT /v1/targets/saved-${index}/favourite`, own),
      this.ask(`PUT /v1/users/blocked-${index}/block`, own),
      this.ask('POST /v1/sessions', own),
      this.ask(`POST /v1/sessions/${this.sessionIds[key]}/messages`, { ...own, body: { text: textOf(index) } }),
      this.ask(`PUT /v1/moderation/bans/banned-${index}`, { token: staffToken }),
      this.ask(`POST /v1/actors/sample/key-${key}/fail`, own, 'failed'),
    ]);
  }
}
