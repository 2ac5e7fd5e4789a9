import { randomUUID } from 'node:crypto';
import { type Static, Type } from 'typebox';
import type { App } from '../../api/app.ts';
import { defineRoute, type Route } from '../../api/define-route.ts';
import type { Sql } from '../../platform/database/database.ts';
import { Key } from '../../platform/schema.ts';
import { MAX_USER_ID_BYTES } from '../../protocol/envelope.ts';
import { problem } from '../../protocol/errors.ts';
import { findErasure, requestErasure, STEPS } from '../../store/erasures.ts';
import { readCursor, writeCursor } from '../admin/cursors.ts';
import { isoTime, ListOf } from '../admin/schemas.ts';
import { ERASURES_TOPIC } from './eraser.ts';
import { type Position, readUserPage, UserItemSchema } from './export-user.ts';
import { START } from './find-user.ts';

const BACKEND = { allow: ['admin', 'service'], group: 'admin' } as const;
const params = Type.Object({ id: Key(MAX_USER_ID_BYTES, "The user's id.") });
const CURSOR = /^(own|any)\0[^\0]+\0[^\0]*$/;

const ErasureSchema = Type.Object({
  id: Type.String(),
  step: Type.Enum(STEPS),
  problem: Type.Union([Type.String(), Type.Null()], { description: 'What keeps it from going on.' }),
  requestedAt: Type.String({ format: 'date-time' }),
  finishedAt: Type.Union([Type.String({ format: 'date-time' }), Type.Null()]),
});
export type ErasureReport = Static<typeof ErasureSchema>;

async function loadErasure(sql: Sql, id: string): Promise<ErasureReport> {
  const row = await findErasure(sql, id);
  if (!row) throw problem('not_found', 'There is no such erasure.');
  const { from, to, ...rest } = row;
  return { id, ...rest, requestedAt: isoTime(from), finishedAt: to === null ? null : isoTime(to) };
}

function toPosition(cursor: string | undefined): Position {
  const [kind, ...after] = readCursor(cursor, CURSOR)?.split('\0') ?? ['any', ...START];
  return { after: after as Position['after'], isOwn: kind === 'own' };
}

export const userRoutes = (app: App): Route[] => [
  defineRoute({
    ...BACKEND,
    path: '/v1/admin/users/:id/data',
    summary: 'List what is kept about a user. An empty page may still have a nextCursor.',
    params,
    query: Type.Object({ cursor: Type.Optional(Type.String({ maxLength: 4096 })) }),
    response: ListOf(UserItemSchema),
    async handle({ node, params, query }) {
      const { items, next } = await readUserPage(node.adminDb, app, params.id, toPosition(query.cursor));
      return { items, nextCursor: next ? writeCursor([next.isOwn ? 'own' : 'any', ...next.after].join('\0')) : null };
    },
  }),
  defineRoute({
    ...BACKEND,
    method: 'POST',
    path: '/v1/admin/users/:id/erase',
    summary: 'Start to erase a user, for good',
    params,
    response: ErasureSchema,
    async handle({ node, params, caller }) {
      const id = randomUUID();
      await requestErasure(node.db, id, params.id, node.clock());
      node.logger.info({ by: caller.id, erasure: id }, 'erasure requested');
      node.bus.publish(ERASURES_TOPIC, Buffer.from(id));
      return loadErasure(node.db, id);
    },
  }),
  defineRoute({
    ...BACKEND,
    path: '/v1/admin/erasures/:id',
    summary: 'See how far an erasure has come',
    params: Type.Object({ id: Key(64) }),
    response: ErasureSchema,
    handle: ({ node, params }) => loadErasure(node.db, params.id),
  }),
];
