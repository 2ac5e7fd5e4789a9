// Likes a second, from HTTP to a row that readers see, beside a server that runs one statement for each like.
import { fileURLToPath } from 'node:url';
import { Client, forEach, tokenFor, upTo, waitUntil } from './lab/client.ts';
import { Installation, type Mode, withHubbub } from './lab/installation.ts';
import { machine, median, printTable, whole, withSpread } from './lab/report.ts';
import { ServerProcess } from './lab/server-process.ts';
import { runSql } from './lab/services.ts';
import { runWrk } from './lab/wrk.ts';

const COMMENTS_PER_TARGET = 100;
const WARM_UP_SECONDS = 3;
/** More than any server here can take, so that no request is sent twice. */
const LIKES_PER_SECOND = 30_000;
/** On one key, more connections only queue for its row. PEER_POOL_SIZE tries another. */
const peerPoolSize = (keyCount: number) => (keyCount === 1 ? 4 : 32);

/** Hubbub stores a profile for each user whom it has not seen, and both servers cache the tokens that they have checked. */
const WORKLOADS = [
  { name: '10,000 comments, 5,000 users', keyCount: 10_000, userCount: 5000 },
  { name: '10,000 comments, a new user each time', keyCount: 10_000, userCount: undefined },
  { name: 'One comment, a new user each time', keyCount: 1, userCount: undefined },
];

export interface LikesOptions {
  mode: Mode;
  rounds: number;
  seconds: number;
  connections: number;
}

interface Contender {
  url: string;
  commentIds: string[];
  /** The sum of the like counts in the rows that lists are read from. */
  countLikes(): Promise<number>;
}

async function measure(
  { url, commentIds, countLikes }: Contender,
  tokens: string[],
  options: LikesOptions,
): Promise<number> {
  const { connections } = options;
  // A large prime stride, so that neighbouring requests go to unrelated comments. No user likes one twice.
  const requests = upTo((WARM_UP_SECONDS + options.seconds) * LIKES_PER_SECOND).map((index) => ({
    method: 'PUT',
    path: `/v1/comments/${commentIds[(index * 7919 + Math.floor(index / tokens.length)) % commentIds.length]}/like`,
    token: tokens[index % tokens.length],
  }));
  let sentCount = 0;
  let perSecond = 0;
  for (const [phase, seconds] of [WARM_UP_SECONDS, options.seconds].entries()) {
    const planned = requests.splice(0, seconds * LIKES_PER_SECOND);
    const { okCount, refusedCount, socketErrorCount, startedAt } = await runWrk(url, planned, { seconds, connections });
    if (okCount + refusedCount >= planned.length) throw new Error('The server took more likes than were prepared.');
    if (refusedCount + socketErrorCount > 0) console.log(`${refusedCount} refused, ${socketErrorCount} socket errors`);
    sentCount += okCount;
    await waitUntil(`${sentCount} likes are readable`, async () => (await countLikes()) >= sentCount);
    perSecond = (1000 * okCount) / (Date.now() - startedAt);
    const counted = await countLikes();
    if (counted > sentCount + (phase + 1) * connections)
      throw new Error(`${counted} likes were counted for ${sentCount} sent.`);
  }
  return perSecond;
}

function measureHubbub(keyCount: number, tokens: string[], options: LikesOptions): Promise<number> {
  return withHubbub(options.mode, {}, async ({ first, env }) => {
    const client = new Client([first]);
    const commentsOf = (target: number) => `/v1/targets/video-${target}/comments`;
    const commentIds: string[] = [];
    await forEach(upTo(keyCount), 200, async (index) => {
      const post = {
        token: tokenFor(`author-${index}`),
        body: { text: `Comment ${index}` },
        headers: { prefer: 'wait=30' },
      };
      commentIds[index] = (
        await client.call<{ id: string }>('POST', commentsOf(Math.floor(index / COMMENTS_PER_TARGET)), post)
      ).id;
    });
    async function countLikes(): Promise<number> {
      if (env.DATABASE_URL)
        return Number((await runSql(env.DATABASE_URL, 'select sum(likes) from hubbub_app.comment_ranks'))[0]?.sum);
      const targets = upTo(Math.ceil(keyCount / COMMENTS_PER_TARGET));
      const lists = await Promise.all(
        targets.map((target) => client.walk<{ likeCount: number }>(`${commentsOf(target)}?sort=old`)),
      );
      return lists.flat().reduce((sum, { likeCount }) => sum + likeCount, 0);
    }
    return measure({ url: first.url, commentIds, countLikes }, tokens, options).finally(() => client.close());
  });
}

async function measurePeer(keyCount: number, tokens: string[], options: LikesOptions): Promise<number> {
  const home = await new Installation().create('postgres');
  const url = home.env.DATABASE_URL as string;
  const script = fileURLToPath(new URL('./peers/one-statement.ts', import.meta.url));
  const poolSize = process.env.PEER_POOL_SIZE ?? String(peerPoolSize(keyCount));
  const peer = new ServerProcess({ ...home.env, POOL_SIZE: poolSize }, undefined, ['--import', 'tsx', script]);
  try {
    await peer.start();
    const rows = await runSql<{ id: string }>(
      url,
      `insert into comments select left(md5(n::text), 22), 'video-' || n / ${COMMENTS_PER_TARGET}
       from generate_series(0, ${keyCount - 1}) n returning id`,
    );
    const countLikes = async () => Number((await runSql(url, 'select sum(like_count) from comments'))[0]?.sum);
    return await measure({ url: peer.url, commentIds: rows.map(({ id }) => id), countLikes }, tokens, options);
  } finally {
    await peer.stop('SIGKILL');
    await home.destroy();
  }
}

export async function likes(options: LikesOptions): Promise<void> {
  const { mode, rounds, seconds, connections } = options;
  console.log(`${machine()}\n${rounds} rounds of ${seconds} s over ${connections} connections`);
  const allTokens = upTo((WARM_UP_SECONDS + seconds) * LIKES_PER_SECOND).map((user) => tokenFor(`user-${user}`));
  const rows: string[][] = [];
  for (const { name, keyCount, userCount } of WORKLOADS) {
    const tokens = allTokens.slice(0, userCount);
    const hubbub: number[] = [];
    const peer: number[] = [];
    for (const round of upTo(rounds)) {
      hubbub.push(await measureHubbub(keyCount, tokens, options));
      peer.push(await measurePeer(keyCount, tokens, options));
      console.log(`${name}, round ${round + 1}: Hubbub ${whole(hubbub[round] ?? 0)}, peer ${whole(peer[round] ?? 0)}`);
    }
    rows.push([name, withSpread(hubbub), withSpread(peer), `${(median(hubbub) / median(peer)).toFixed(2)}x`]);
  }
  printTable(['Likes on', `Hubbub (${mode}), likes a second`, 'One statement a like', 'Ratio'], rows);
}
