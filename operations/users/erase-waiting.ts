// The messages that an erasure finds outside actors: in the mail, parked, as calls under way, or as dead letters.

import type { App } from '../../api/app.ts';
import { isHandledFailure } from '../../api/app.ts';
import { runAll } from '../../platform/database/bulk.ts';
import type { Database, Sql } from '../../platform/database/database.ts';
import { ERASED } from '../../processor/turns/erasure-messages.ts';
import { childEnvelopeId } from '../../protocol/ids.ts';
import { deleteDeadLetters, deleteRawLettersOf } from '../../store/dead-letters.ts';
import type { Delivery, ResultPayload } from '../../store/delivery.ts';
import { effectName } from '../../store/delivery.ts';
import { deleteJobs } from '../../store/effects.ts';
import { actorName, splitName } from '../../store/entries.ts';
import type { Erasure } from '../../store/erasures.ts';
import { posting } from '../../store/mail.ts';
import { replaceParked } from '../../store/parked.ts';
import { removeSinkEvents } from '../../store/sink-events.ts';
import type { DeliveryTable, Found } from '../../store/user-traces.ts';
import { findMentions } from '../../store/user-traces.ts';

function concerns({ id, userId, actors }: Erasure, delivery: Delivery): boolean {
  if (delivery.causedBy === id || delivery.message === ERASED) return false;
  if (delivery.answerTo && actors.includes(actorName(delivery.answerTo.actor, delivery.answerTo.key))) return true;
  return (
    (delivery.caller?.id ?? delivery.causedBy) === userId || actors.includes(actorName(delivery.actor, delivery.key))
  );
}

/**
 * A send, or another actor's effect, is work that an actor counts on, such as half of a payment. It runs to its end, and
 * the erasure waits. An event's sender is told, and what goes to a webhook or a sink is only a copy of what was published.
 */
function isOthersWork({ actors }: Erasure, { kind, actor, key }: Delivery): boolean {
  if (kind === 'event' || kind === 'record' || kind === 'webhook' || kind === 'sink') return false;
  return kind === 'send' || !actors.includes(actorName(actor, key));
}

/** Keeps only what the processor needs to end it. A result still names the hold that it ends. */
function blank({ v, kind, id, actor, key, acceptedAt, payload }: Delivery): Delivery {
  const kept = kind === 'result' ? { effectId: (payload as ResultPayload).effectId } : null;
  return { v, kind, id, actor, key, acceptedAt, message: ERASED, payload: kept };
}

/** The processor ignores the answer to a call whose row is gone, so a blank result ends its hold. */
async function endEffects(tx: Sql, found: Found[], partitionCount: number): Promise<void> {
  const awaitedIds = await deleteJobs(tx, idsOf(found));
  const results = found
    .filter(({ id }) => awaitedIds.includes(id))
    .map(({ delivery: { id, ...rest } }) =>
      blank({ ...rest, kind: 'result', id: childEnvelopeId(id, ERASED), payload: { effectId: id } }),
    );
  await runAll(tx, posting(results, partitionCount).statements);
}

const idsOf = (found: Found[]) => found.map(({ id }) => id);

/**
 * Removes the user's waiting events, what they published, and their own actors' calls. Gives how many it found, and the
 * work of another actor that still carries what the user sent.
 */
export async function eraseWaiting(db: Database, app: App, erasure: Erasure) {
  let count = 0;
  /** Gives one of the rows that it had to leave. */
  async function sweep(table: DeliveryTable, remove: (tx: Sql, found: Found[]) => Promise<unknown>) {
    const mustStay = ({ code = '', delivery }: Found) =>
      isOthersWork(erasure, delivery) && !isHandledFailure(app, { code, ...delivery });
    let left: Found | undefined;
    for await (const candidates of findMentions(db, table, erasure)) {
      const concerning = candidates.filter(({ delivery }) => concerns(erasure, delivery));
      const found = concerning.filter((row) => !mustStay(row));
      left ??= concerning.find(mustStay);
      if (found.length > 0) await db.transaction((tx) => remove(tx, found));
      count += found.length;
    }
    return left;
  }

  await deleteRawLettersOf(db, erasure.userId);
  const marks = [erasure.userId, ...erasure.actors.map((actor) => splitName(actor)[1])];
  count += await removeSinkEvents(db, marks, (delivery) => concerns(erasure, delivery));
  // A parked row stays, because its actor counts it.
  const parked = await sweep('parked', (tx, found) =>
    replaceParked(
      tx,
      idsOf(found),
      found.map(({ delivery }) => blank(delivery)),
    ),
  );
  const running = (await sweep('effects', (tx, found) => endEffects(tx, found, app.config.partitions))) ?? parked;
  const dead = await sweep('dead_letters', (tx, found) => deleteDeadLetters(tx, idsOf(found)));
  const waitsFor = dead
    ? `Redrive or discard dead letter ${dead.id}: it is another actor's work, and carries the user's data.`
    : running && `It waits for ${effectName(running.delivery)} to end, which the user caused in another actor.`;
  return { count, waitsFor };
}
