// Sends a forum's reply trees through HTTP, then reads every thread and count back.
import { deepStrictEqual } from 'node:assert';
import { Client, forEach, tokenFor, upTo, waitUntil } from './lab/client.ts';
import { type Installation, type Mode, withHubbub } from './lab/installation.ts';
import { progress, whole } from './lab/report.ts';
import { type Post, readThreads } from './reply-trees.ts';

const TARGET_COUNT = 50;
const USER_COUNT = 2000;
const THREADS_AT_ONCE = 200;

interface Listed {
  id: string;
  rootId: string;
  parentId: string | null;
  text: string;
  replyCount: number;
}

const textOf = ({ id }: Post) => `Post ${id} of the replay, with a little made-up text. 好`;
const targetPath = (threadIndex: number) => `/v1/targets/board-${threadIndex % TARGET_COUNT}`;

/** Gives the id that each of the file's posts got. */
async function send(client: Client, threads: Post[][], onSent: (count: number) => void): Promise<Map<string, string>> {
  const tokens = upTo(USER_COUNT).map((user) => tokenFor(`user-${user}`));
  const ids = new Map<string, string>();
  const tick = progress('Accepted', threads.flat().length);
  let turn = 0;
  await forEach(threads.entries(), THREADS_AT_ONCE, async ([index, thread]) => {
    for (const post of thread) {
      const { id } = await client.call<{ id: string }>('POST', `${targetPath(index)}/comments`, {
        token: tokens[turn++ % USER_COUNT],
        body: { text: textOf(post), parentId: post.parentId && ids.get(post.parentId) },
        headers: { 'idempotency-key': `post-${encodeURIComponent(post.id)}` },
      });
      ids.set(post.id, id);
      onSent(tick());
    }
  });
  return ids;
}

async function check(client: Client, threads: Post[][], ids: Map<string, string>): Promise<void> {
  const tick = progress('Threads checked', threads.length);
  const brief = ({ id, rootId, parentId, text }: Listed) => ({ id, rootId, parentId, text });
  await forEach(upTo(TARGET_COUNT), TARGET_COUNT, async (target) => {
    const own = threads.filter((_, index) => index % TARGET_COUNT === target);
    const count = async () => (await client.call<{ commentCount: number }>('GET', targetPath(target))).commentCount;
    const expectedCount = own.flat().length;
    await waitUntil(`target ${target} has ${expectedCount} comments`, async () => (await count()) >= expectedCount);
    const listed = await client.walk<Listed>(`${targetPath(target)}/comments?sort=old`);
    deepStrictEqual(listed.length, own.length, `Target ${target} lists ${listed.length} roots, not ${own.length}.`);
    const roots = new Map(listed.map((root) => [root.id, root]));

    for (const thread of own) {
      const rootId = ids.get(thread[0]?.id ?? '') as string;
      const root = roots.get(rootId) as Listed;
      const replies = await client.walk<Listed>(`/v1/comments/${rootId}/replies`);
      const expected = thread.map((post) => ({
        id: ids.get(post.id),
        rootId,
        parentId: post.parentId ? ids.get(post.parentId) : null,
        text: textOf(post),
      }));
      deepStrictEqual([root, ...replies].map(brief), expected);
      deepStrictEqual(root.replyCount, thread.length - 1);
      tick();
    }
    deepStrictEqual(await count(), expectedCount);
  });
}

export async function replayInto(hubbub: Installation, threads: Post[][], killCount: number): Promise<void> {
  const client = new Client(hubbub.nodes);
  const total = threads.flat().length;
  const killAt = upTo(killCount).map((kill) => Math.ceil((total * (kill + 1)) / (killCount + 1)));
  let restarts = Promise.resolve();
  try {
    const ids = await send(client, threads, (sent) => {
      if (!killAt.includes(sent)) return;
      console.log(`kill -9 of every node after ${whole(sent)}, and a restart`);
      restarts = restarts.then(() => hubbub.restart('SIGKILL'));
    });
    await restarts;
    await check(client, threads, ids);
    console.log(
      `All ${whole(total)} comments in ${whole(threads.length)} threads match, after ${whole(client.retryCount)} retries.`,
    );
  } finally {
    await client.close();
  }
}

export function replay(file: string, { mode, kills }: { mode: Mode; kills: number }): Promise<void> {
  const threads = readThreads(file);
  console.log(`Replaying ${whole(threads.length)} threads into a fresh Hubbub (${mode})`);
  return withHubbub(mode, { nodeCount: 2 }, (hubbub) => replayInto(hubbub, threads, kills));
}
