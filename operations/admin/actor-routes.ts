import { Type } from 'typebox';
import type { App } from '../../api/app.ts';
import { defineRoute, type Route } from '../../api/define-route.ts';
import type { Sql } from '../../platform/database/database.ts';
import { Key } from '../../platform/schema.ts';
import { CONTROL, controlFrom } from '../../processor/turns/control.ts';
import { decode } from '../../protocol/codec.ts';
import { NAME } from '../../protocol/envelope.ts';
import { problem } from '../../protocol/errors.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import { MAX_KEY_BYTES } from '../../protocol/plain-data.ts';
import { DEFERRED, type Delivery } from '../../store/delivery.ts';
import { actorName, actorRange, loadEntries, STATE, splitName, unpackEntry } from '../../store/entries.ts';
import { pageOf, readCursor } from './cursors.ts';
import { ActorSchema, ADMIN, describeDelivery, EntrySchema, isoTime, ListOf, listQuery } from './schemas.ts';

const SHOWN_COUNT = 50;
const ANY_NAME = /^[^\0]+$/;
const type = Type.String({ pattern: NAME.source });
const params = Type.Object({ type, key: Key(MAX_KEY_BYTES, "The actor's key.") });

/** One descent of the index for each actor, however many entries it has. */
function listActors(sql: Sql, after: string, before: string, limit: number) {
  const next = (last: string) =>
    `(select actor from hubbub.entries where actor > ${last} and actor < $2 order by actor limit 1)`;
  return sql.query<{ name: string }>(
    `with recursive found(name) as (select ${next('$1')} union all select ${next('name')} from found where name is not null)
     select name from found where name is not null limit $3`,
    [after, before, limit],
  );
}

async function loadSome<Row>(sql: Sql, actor: string, table: string, columns: string, order: string) {
  const rows = await sql.query<Row & { count: number; delivery: Buffer }>(
    `select ${columns}, delivery, (select count(*) from hubbub.${table} where actor = $1) as count
     from hubbub.${table} where actor = $1 order by ${order} limit ${SHOWN_COUNT}`,
    [actor],
  );
  return { count: rows[0]?.count ?? 0, rows };
}

const describe = (stored: Buffer) => describeDelivery(decode(stored));

async function loadWaiting(sql: Sql, actor: string) {
  const timers = await loadSome<{ name: string; due_at: number }>(sql, actor, 'timers', 'name, due_at', 'due_at');
  const effects = await loadSome<{ due_at: number; failures: number }>(
    sql,
    actor,
    'effects',
    'due_at, failures',
    'due_at',
  );
  const parked = await loadSome<{ urgent: boolean }>(sql, actor, 'parked', 'urgent', 'urgent desc, sequence');
  return {
    timers: {
      count: timers.count,
      first: timers.rows.map(({ name, due_at, delivery }) => {
        // The engine's own timers may carry no message.
        const message = delivery.length > 0 ? decode<Delivery | null>(delivery) : null;
        return { name, dueAt: isoTime(due_at % DEFERRED), delivery: message && describeDelivery(message) };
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
        // Collections start with a letter, and the engine's own entries with "$".
        const [low, high] = collection ? actorRange(collection) : ['A', '{'];
        const rows = await node.adminDb.query<{ entry: string; value: Buffer }>(
          `select entry, value from hubbub.entries where actor = $1 and entry > $2 and entry >= $3 and entry < $4
           order by entry limit $5`,
          [actorName(type, key), readCursor(cursor, ANY_NAME) ?? '', low, high, limit + 1],
        );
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
