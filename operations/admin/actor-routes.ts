import { Type } from 'typebox';
import type { App } from '../../api/app.ts';
import { defineRoute, type Route } from '../../api/define-route.ts';
import type { Sql } from '../../platform/database/database.ts';
import { Key } from '../../platform/schema.ts';
import { controlFrom } from '../../processor/turns/control.ts';
import { decode } from '../../protocol/codec.ts';
import { NAME } from '../../protocol/envelope.ts';
import { problem } from '../../protocol/errors.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import { MAX_KEY_BYTES } from '../../protocol/plain-data.ts';
import type { Delivery } from '../../store/delivery.ts';
import { actorName, actorRange, CONTROL, loadEntries, STATE, splitName, unpackEntry } from '../../store/entries.ts';
import { listActors, listEntries } from '../../store/entry-scans.ts';
import { timeOf } from '../../store/timers.ts';
import { loadWaitingOf } from '../../store/waiting.ts';
import { pageOf, readCursor } from './cursors.ts';
import { ActorSchema, ADMIN, describeDelivery, EntrySchema, isoTime, ListOf, listQuery } from './schemas.ts';

const ANY_NAME = /^[^\0]+$/;
const type = Type.String({ pattern: NAME.source });
const params = Type.Object({ type, key: Key(MAX_KEY_BYTES, "The actor's key.") });

const describe = (stored: Buffer) => describeDelivery(decode(stored));

async function loadWaiting(sql: Sql, actor: string) {
  const { timers, effects, parked } = await loadWaitingOf(sql, actor);
  return {
    timers: {
      count: timers.count,
      first: timers.rows.map(({ name, due_at, delivery }) => {
        // The engine's own timers may carry no message.
        const message = delivery.length > 0 ? decode<Delivery | null>(delivery) : null;
        return { name, dueAt: isoTime(timeOf(due_at)), delivery: message && describeDelivery(message) };
      }),
    },
    effects: {
      count: effects.count,
      first: effects.rows.map((row) => ({
        dueAt: isoTime(row.due_at),
        failures: row.failures,
        delivery: describe(row.delivery),
      })),
    },
    parked: {
      count: parked.count,
      first: parked.rows.map(({ urgent, delivery }) => ({ isUrgent: urgent, delivery: describe(delivery) })),
    },
  };
}

/** Values are shown as they are stored, before any upgrade. */
export function actorRoutes({ actors, config }: App): Route[] {
  const unknownType = (name: string) =>
    problem('not_found', `No actor is named "${name}". The types are ${[...actors.keys()].join(', ')}.`);
  return [
    defineRoute({
      ...ADMIN,
      path: '/v1/admin/actors/:type',
      summary: 'List the actors of a type, by key',
      params: Type.Object({ type }),
      query: Type.Object(listQuery),
      response: ListOf(Type.Object({ key: Type.String() })),
      async handle({ node, params: { type }, query: { limit, cursor } }) {
        const [low, high] = actorRange(type);
        const rows = await listActors(node.adminDb, low + (readCursor(cursor, ANY_NAME) ?? ''), high, limit + 1);
        if (rows.length === 0 && !actors.has(type)) throw unknownType(type);
        const keys = rows.map(({ name }) => splitName(name)[1]);
        return pageOf(keys, limit, String, (key) => ({ key }));
      },
    }),
    defineRoute({
      ...ADMIN,
      path: '/v1/admin/actors/:type/:key',
      summary: "One actor's state, holds, timers, effects and parked messages",
      params,
      response: ActorSchema,
      async handle({ node, params: { type, key } }) {
        const actor = actorName(type, key);
        const addresses = [STATE, CONTROL].map((entry) => ({ actor, entry }));
        const [stored, control] = await loadEntries(node.adminDb, addresses);
        const waiting = await loadWaiting(node.adminDb, actor);
        if (!stored && !control && Object.values(waiting).every(({ count }) => count === 0)) {
          throw actors.has(type) ? problem('not_found', `No ${type} has this key.`) : unknownType(type);
        }
        const [version, state] = stored ? unpackEntry(stored) : [null, null];
        const { holds, deleting } = controlFrom(control);
        const partition = partitionOf(key, config.partitions);
        return { type, key, partition, version, state, holds: [...holds], isDeleting: deleting, ...waiting };
      },
    }),
    defineRoute({
      ...ADMIN,
      path: '/v1/admin/actors/:type/:key/entries',
      summary: "List one actor's entries, by collection and key",
      params,
      query: Type.Object({ ...listQuery, collection: Type.Optional(type) }),
      response: ListOf(EntrySchema),
      async handle({ node, params: { type, key }, query: { limit, cursor, collection } }) {
        const range = { after: readCursor(cursor, ANY_NAME), collection, limit: limit + 1 };
        const rows = await listEntries(node.adminDb, [actorName(type, key)], range);
        return pageOf(
          rows,
          limit,
          ({ entry }) => entry,
          (row) => {
            const [collection, key] = splitName(row.entry);
            const [version, value] = unpackEntry(row.value);
            return { collection, key, version, value };
          },
        );
      },
    }),
  ];
}
