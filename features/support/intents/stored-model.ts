import { hash } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import type { Database, Logger } from '../../../index.ts';
import type { Example, Trained } from './model.ts';
import { TRAINING_VERSION, train } from './train.ts';

/** Enough for a rolling deploy and a rollback. */
const KEPT_MODELS = 4;

/** Trains only if no earlier start has, for these phrases. */
export async function loadOrTrain(db: Database, logger: Logger, examples: readonly Example[]): Promise<Trained> {
  // An older Node may not read what a newer one serialised, and says which format it writes in its first two bytes.
  const format = serialize(null).toString('hex', 0, 2);
  const key = hash('sha256', JSON.stringify([TRAINING_VERSION, format, examples]));
  const [stored] = await db.query<{ model: Buffer }>(
    'update support_models set used_at = now() where hash = $1 returning model',
    [key],
  );
  if (stored) return deserialize(stored.model);

  const startedAt = performance.now();
  const trained = train(examples);
  const tookMs = Math.round(performance.now() - startedAt);
  logger[tookMs > 1000 ? 'info' : 'debug']({ phrases: examples.length, tookMs }, 'trained the intent classifier');
  await db.query('insert into support_models (hash, model) values ($1, $2) on conflict do nothing', [
    key,
    serialize(trained),
  ]);
  await db.query(
    'delete from support_models where hash in (select hash from support_models order by used_at desc offset $1)',
    [KEPT_MODELS],
  );
  return trained;
}
