// Likes in batches beside the same likes one by one, from the first request until the last is in its row.
import { awaitTotal, BENCHED } from '../bench/totals.ts';
import { nthLike, postComments } from '../bench/workloads.ts';
import { Client, tokenFor, upTo } from '../lab/client.ts';
import { type Mode, withHubbub } from '../lab/installation.ts';
import { machine, median, printTable, withSpread } from '../lab/report.ts';
import { type PlannedRequest, requireAllAnswered, runWrk } from '../lab/wrk.ts';

const CONNECTIONS = 256;
const LONGEST_ROUND_SECONDS = 600;

interface Options {
  mode: Mode;
  likes: number;
  size: number;
  comments: number;
  rounds: number;
}

/** A backend sends them for its users, each under a key of its own. */
function requestsOf(ids: string[], first: number, count: number, size: number): PlannedRequest[] {
  const token = tokenFor('backend', { roles: ['service'] });
  const writes = upTo(count).map((index) => {
    const { user, comment } = nthLike(first + index, ids.length);
    const path = `/v1/comments/${ids[comment]}/like`;
    return { method: 'PUT', path, actFor: `user-${user}`, idempotencyKey: crypto.randomUUID() };
  });
  if (size === 1)
    return writes.map(({ actFor, ...write }) => ({ ...write, token, headers: { 'hubbub-user': actFor } }));
  return upTo(Math.ceil(count / size)).map((batch) => {
    const body = { writes: writes.slice(batch * size, (batch + 1) * size) };
    return { method: 'POST', path: '/v1/batch', token, body };
  });
}

export function batches({ mode, likes, size, comments, rounds }: Options): Promise<void> {
  return withHubbub(mode, BENCHED, async (hubbub) => {
    const client = new Client(hubbub.nodes);
    const ids = await postComments(client, comments);
    let sentCount = 0;
    async function measure(perRequest: number): Promise<number> {
      const requests = requestsOf(ids, sentCount, likes, perRequest);
      const connections = Math.min(requests.length, Math.max(8, Math.ceil(CONNECTIONS / perRequest)));
      const options = { seconds: LONGEST_ROUND_SECONDS, connections, once: true };
      const { startedAt } = requireAllAnswered(await runWrk(hubbub.first.url, requests, options));
      sentCount += likes;
      // This also fails if a batch refused any of its writes.
      return (1000 * likes) / ((await awaitTotal(client, 'likes', sentCount)) - startedAt);
    }

    const [single, batched]: [number[], number[]] = [[], []];
    for (let round = 0; round <= rounds; round++) {
      single.push(await measure(1));
      batched.push(await measure(size));
    }
    await client.close();
    // The first round warms up.
    for (const rates of [single, batched]) rates.shift();
    console.log(`${machine()}, ${mode}`);
    printTable(
      ['Likes', 'A second, until in rows', 'Ratio'],
      [
        ['one by one', withSpread(single), '1'],
        [`in batches of ${size}`, withSpread(batched), (median(batched) / median(single)).toFixed(2)],
      ],
    );
  });
}
