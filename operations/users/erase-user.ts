// The steps of one erasure. Each can be repeated, so after any failure the erasure simply starts again.

import { setTimeout as sleep } from 'node:timers/promises';
import type { App } from '../../api/app.ts';
import type { Clock } from '../../platform/clock.ts';
import { ERASE, type ErasePayload, herald } from '../../processor/turns/erasure-messages.ts';
import { ENVELOPE_VERSION } from '../../protocol/envelope.ts';
import { childEnvelopeId, newEnvelopeId } from '../../protocol/ids.ts';
import { hasChangesUpTo } from '../../store/changes.ts';
import { deleteChannels } from '../../store/channel-versions.ts';
import { listCopies } from '../../store/copies.ts';
import type { Delivery } from '../../store/delivery.ts';
import { splitName } from '../../store/entries.ts';
import type { EntryPosition } from '../../store/entry-scans.ts';
import type { Erasure, ErasureStep } from '../../store/erasures.ts';
import { finishErasure, noteErasure, ownActorsWrite } from '../../store/erasures.ts';
import { dropHistory } from '../../store/frames.ts';
import { packHints, publishHints } from '../../store/hints.ts';
import { findLastMail, posting } from '../../store/mail.ts';
import { appendMark, hasReached } from '../../store/marks.ts';
import { blankOutcomes } from '../../store/outcomes.ts';
import { loadHeads, loadPositions } from '../../store/partitions.ts';
import { dropDriftSamples } from '../../store/projection-reports.ts';
import { resampleTables } from '../../store/statistics.ts';
import { findUnsettled } from '../../store/user-traces.ts';
import type { Stores } from '../services.ts';
import { dropCachedPages } from './cached-pages.ts';
import { eraseWaiting } from './erase-waiting.ts';
import { findUserEntries, type Match, START } from './find-user.ts';

const FIRST_WAIT_MS = 25;
const LONGEST_WAIT_MS = 1000;
/** A few rounds are usual, since erasing one entry may change others. */
const QUICK_ROUNDS = 8;
const SLOW_ROUND_MS = 60_000;

export interface ErasureServices {
  app: App;
  backends: Stores;
  clock: Clock;
}

interface Run extends ErasureServices {
  erasure: Erasure;
  signal: AbortSignal;
}

async function note({ backends, erasure, signal }: Run, step: ErasureStep, problem?: string): Promise<void> {
  signal.throwIfAborted();
  await noteErasure(backends.db, erasure.id, step, problem);
}

async function until({ signal }: Run, holds: () => Promise<boolean>): Promise<void> {
  for (let waitMs = FIRST_WAIT_MS; !(await holds()); waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
    await sleep(waitMs, undefined, { signal });
  }
}

/** Sends a barrier through every partition, and waits until all that was accepted before it has been taken up. */
async function drainLog(run: Run): Promise<void> {
  const { db, log } = run.backends;
  const mark = { id: childEnvelopeId(run.erasure.id, 'barrier'), acceptedAt: run.clock() };
  await appendMark(log, mark);
  await until(run, () => hasReached(db, mark));
}

/** Gives whether, at one moment, nothing that the user caused was left to run. */
async function settle(run: Run): Promise<boolean> {
  const { db } = run.backends;
  const lastMail = await findLastMail(db);
  let isQuiet = false;
  await until(run, async () => {
    const { isBusy, hasWork, failed } = await findUnsettled(db, run.erasure, lastMail);
    await note(run, 'actors', failed ? `Mend and redrive dead letter ${failed.id}: ${failed.error}` : undefined);
    isQuiet = !hasWork;
    return !isBusy && !failed;
  });
  return isQuiet;
}

async function sendErasing({ app, backends, clock, erasure }: Run, matches: Match[]): Promise<void> {
  const deliveries = matches.map(({ position, entry: { actorKey, key } }): Delivery => {
    const [actor] = splitName(position[0]);
    const payload: ErasePayload = { userId: erasure.userId, collection: splitName(position[1])[0], key };
    const stamps = { id: newEnvelopeId(clock()), acceptedAt: clock(), actorVersion: app.actors.get(actor)?.version };
    return {
      v: ENVELOPE_VERSION,
      kind: 'send',
      actor,
      key: actorKey,
      message: ERASE,
      payload,
      causedBy: erasure.id,
      ...stamps,
    };
  });
  const owned = matches
    .filter(({ rules }) => rules.some(({ ownsActor }) => ownsActor))
    .map(({ position }) => position[0]);
  erasure.actors = [...new Set([...erasure.actors, ...owned])];
  const mail = posting(deliveries, app.config.partitions);
  // In one transaction, because nothing else will show whose a deleted actor was.
  await backends.db.batch([ownActorsWrite(erasure.id, owned), ...mail.statements]);
  publishHints(backends.shared.bus, packHints({ mail: mail.partitions }));
}

/** Gives one of the actors that still had something, if any did. */
async function eraseEntries(run: Run): Promise<string | undefined> {
  let example: string | undefined;
  for (let after: EntryPosition | undefined = START; after; ) {
    run.signal.throwIfAborted();
    const { matches, next } = await findUserEntries(run.backends.db, run.app.userData, run.erasure.userId, after);
    if (matches.length > 0) await sendErasing(run, matches);
    example ??= matches[0]?.position[0];
    after = next;
  }
  return example;
}

/** Goes round until it finds nothing, since messages move on while it looks. */
async function eraseFromActors(run: Run): Promise<void> {
  const sweep = () => eraseWaiting(run.backends.db, run.app, run.erasure);
  for (let round = 1; ; round++) {
    const isQuiet = await settle(run);
    const before = await sweep();
    const example = await eraseEntries(run);
    const after = await sweep();
    if (before.count + after.count === 0 && !example) {
      if (isQuiet && !after.waitsFor) return;
      await until(run, async () => {
        const { waitsFor } = await sweep();
        await note(run, 'actors', waitsFor);
        return !waitsFor;
      });
      round = 0;
    }
    if (round < QUICK_ROUNDS) continue;
    const cause = 'Either they are still writing, or an `erase` leaves its entry matching.';
    await note(run, 'actors', `The user's data keeps coming back in ${example ?? 'waiting messages'}. ${cause}`);
    await sleep(SLOW_ROUND_MS, undefined, { signal: run.signal });
  }
}

/** Under one id however often the erasure starts again. */
async function tellReceivers({ app: { config }, backends, clock, erasure }: Run): Promise<void> {
  if (config.webhooks.length + config.sinks.length === 0) return;
  const address = { actor: herald.name, key: erasure.userId, message: 'tell', payload: {} };
  const stamps = { id: childEnvelopeId(erasure.id, 'told'), acceptedAt: clock(), causedBy: erasure.id };
  const mail = posting([{ v: ENVELOPE_VERSION, kind: 'send', ...address, ...stamps }], config.partitions);
  await backends.db.batch(mail.statements);
  publishHints(backends.shared.bus, packHints({ mail: mail.partitions }));
}

export async function eraseUser(run: Run): Promise<void> {
  const { app, backends, clock, erasure } = run;
  const { db } = backends;
  await note(run, 'log');
  await drainLog(run);
  await eraseFromActors(run);
  await tellReceivers(run);
  for (let partition = 0; partition < app.config.partitions; partition++)
    await blankOutcomes(db, partition, erasure.userId);

  await note(run, 'projections');
  const heads = await loadHeads(db);
  await until(run, async () => {
    if (await hasChangesUpTo(db, heads)) return false;
    return !(await listCopies(db)).some(
      ({ projection, live, abandoned }) => live && abandoned && app.projections.has(projection),
    );
  });
  await dropDriftSamples(db);
  await dropHistory(db, erasure.userId);
  const ownChannels = [...app.channels.values()].flatMap(({ kind, isPerUser }) =>
    isPerUser ? `${kind}:${erasure.userId}` : [],
  );
  await deleteChannels(db, ownChannels);

  await note(run, 'caches');
  await until(run, async () => {
    const failure = await dropCachedPages(backends.shared.redis);
    await note(run, 'caches', failure && `Redis does not drop its pages: ${failure}`);
    return !failure;
  });
  // Kafka keeps what is applied for a restore to replay. The table log has no such use for it.
  if (backends.log.identity === 'table') {
    await backends.log.trim(
      (await loadPositions(db)).map(({ nextOffset }) => nextOffset),
      clock(),
    );
  }
  await until(run, () => resampleTables(db));
  await finishErasure(db, erasure.id, clock());
}
