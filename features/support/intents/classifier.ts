import { hash } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import type { Database, Logger } from '../../../index.ts';
import type { RunningBot } from '../bot/bot.ts';
import { Embedder } from './embedding/embedder.ts';
import { type Classified, type Example, Model, type Trained } from './model.ts';
import { TRAINING_VERSION, trainWith } from './train.ts';

/** Enough for a rolling deploy and a rollback. */
const KEPT_MODELS = 4;

export type Classify = (texts: readonly string[]) => Promise<Classified[]>;

/** Trains only if no earlier start has, for these phrases and this embedding. */
async function loadOrTrain(
  db: Database,
  logger: Logger,
  examples: readonly Example[],
  embedder?: Embedder,
): Promise<Trained> {
  // An older Node may not read what a newer one serialised, and says which format it writes in its first two bytes.
  const format = serialize(null).toString('hex', 0, 2);
  const key = hash('sha256', JSON.stringify([TRAINING_VERSION, format, examples, embedder?.fingerprint]));
  const [stored] = await db.query<{ model: Buffer }>(
    'update support_models set used_at = now() where hash = $1 returning model',
    [key],
  );
  if (stored) return deserialize(stored.model);

  const startedAt = performance.now();
  const trained = await trainWith(embedder, examples);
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

/** By name. The test kit starts many installations on one thread, and one process serves them all. */
const embedders = new Map<string, Embedder>();

/** What a worker classifies with. */
export async function loadClassifier(db: Database, logger: Logger, bot: RunningBot): Promise<Classify> {
  const name = bot.model instanceof URL ? fileURLToPath(bot.model) : bot.model;
  if (name && !embedders.has(name)) embedders.set(name, await Embedder.open(name, (progress) => logger.info(progress)));
  const embedder = embedders.get(name ?? '');
  const model = new Model(await loadOrTrain(db, logger, bot.examples, embedder), bot.threshold);
  return async (texts) => {
    const meanings = await embedder?.embed(texts);
    return texts.map((text, index) => model.classify(text, meanings?.[index]));
  };
}
