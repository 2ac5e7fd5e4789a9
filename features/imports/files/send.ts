// Sends batches, a few at a time. The server answers each once it is applied, which sets the pace.
import { setTimeout as sleep } from 'node:timers/promises';
import { Problem, StartupError } from '../../../index.ts';
import { MAX_BATCH_BYTES, MAX_BATCH_RECORDS } from '../bounds.ts';
import type { Batch, Kind, Result } from '../records.ts';
import { type Arranged, BrokenFile } from './entries.ts';

const BATCHES_AT_ONCE = 8;
/** Past this share of its room, a batch ends with the group that it is in. */
const FULL_ENOUGH = 0.8;
const RETRY_PAUSE_MS = 2000;
const PATIENCE_MINUTES = 10;

async function* batchesOf(items: AsyncIterable<Arranged>): AsyncGenerator<Arranged[]> {
  let batch: Arranged[] = [];
  let bytes = 0;
  for await (const item of items) {
    const size = Buffer.byteLength(JSON.stringify(item.record)) + 1;
    const share = item.group === batch.at(-1)?.group ? 1 : FULL_ENOUGH;
    if (batch.length > 0 && (bytes + size > MAX_BATCH_BYTES * share || batch.length >= MAX_BATCH_RECORDS * share)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

/** Posts one batch to the server's route for its kind. */
export type Post = (kind: Kind, body: Batch & { records: unknown[] }) => Promise<Result[]>;

async function apply(post: Post, kind: Kind, batch: Batch, items: Arranged[]): Promise<Result[]> {
  const records = items.map(({ record }) => record);
  const deadline = performance.now() + PATIENCE_MINUTES * 60_000;
  let cause = '';
  for (let isSent = false; performance.now() < deadline; ) {
    try {
      const results = await post(kind, { ...batch, isSent, records });
      if (batch.isCheck || !results.includes('pending')) return results;
      isSent = true;
      cause = 'See `hubbub status` and `hubbub dead-letters list`.';
    } catch (error) {
      const [, index, fault] =
        (error instanceof Problem && /^body\.records\[(\d+)\]\.(.*)\.$/s.exec(error.message)) || [];
      if (batch.isCheck && fault)
        throw new BrokenFile(items[Number(index)]?.line ?? 0, fault, 'Correct it, or the config.');
      if (!(error instanceof StartupError || (error instanceof Problem && error.status === 503))) throw error;
      if (error.message !== cause) console.error(`Waiting for the server: ${error.message}`);
      cause = error.message;
      await sleep(RETRY_PAUSE_MS);
    }
  }
  throw new StartupError(
    `A batch was not applied within ${PATIENCE_MINUTES} minutes. ${cause}`,
    'Then run the same command again, which adds only what is missing.',
  );
}

export async function send(
  post: Post,
  kind: Kind,
  batch: Batch,
  items: AsyncIterable<Arranged>,
  onResult: (item: Arranged, result: Result) => void,
): Promise<void> {
  const sending: Promise<void>[] = [];
  let lastGroup: string | undefined;
  for await (const some of batchesOf(items)) {
    const earlier = some[0]?.group === lastGroup ? sending.at(-1) : undefined;
    lastGroup = some.at(-1)?.group;
    const applied = (async () => {
      await earlier;
      for (const [index, result] of (await apply(post, kind, batch, some)).entries())
        onResult(some[index] as Arranged, result);
    })();
    // Its failure is met when its turn comes.
    applied.catch(() => {});
    if (sending.push(applied) >= BATCHES_AT_ONCE) await sending.shift();
  }
  await Promise.all(sending);
}

/** Has the server look at every comment first, since a reply or a like would go to whichever comment has its id. */
export function checkComments(post: Post, batch: Batch, items: AsyncIterable<Arranged>): Promise<void> {
  return send(post, 'comments', { ...batch, isCheck: true }, items, ({ line }, result) => {
    if (result !== 'id_taken') return;
    const remedy = 'If this file is from another source, add --source with a name of its own.';
    throw new BrokenFile(line, 'an earlier import gave its id to a comment of another time, target or author', remedy);
  });
}
