// Each user's sessions, and the agents' queue.
import { defineProjection, defineRoute, type Projection, type Sql, Type } from '../../../index.ts';
import { defineCursors, ListOf, listQuery, toList, Whole } from '../../common/index.ts';
import { QUEUE_CHANNEL } from './access.ts';
import type { SessionActor } from './actor.ts';
import { describeSession, SessionShape, type SessionSummary, unreadFrom } from './shapes.ts';
import type { Session } from './stored.ts';

const isWithPeople = (session: Session | undefined) => session?.status === 'waiting' || session?.status === 'agent';

export const sessionsProjection = (actor: SessionActor): Projection =>
  defineProjection({
    name: 'supportSessions',
    tables: `
      create table support_sessions (
        id text primary key, owner_id text not null, status text not null, agent_id text,
        created_at bigint not null, handed_over_at bigint, closed_at bigint, summary text not null);
      create index on support_sessions (owner_id, created_at, id);
      create index on support_sessions (status, handed_over_at, id) where handed_over_at is not null;
      create index on support_sessions (closed_at, id) where closed_at is not null`,
    sources: { sessions: actor.state },
    channels: ['support'],
    apply({ sessions }, out) {
      for (const { actorKey: id, before, after } of sessions) {
        if (!after?.owner) {
          out.delete('support_sessions', { id });
          continue;
        }
        const session = describeSession(id, after);
        const summary = JSON.stringify(session);
        // Most changes are a message more, which no list shows.
        if (before?.owner && JSON.stringify(describeSession(id, before)) === summary) continue;
        out.upsert(
          'support_sessions',
          { id },
          {
            owner_id: after.owner.id,
            status: after.status,
            agent_id: after.agent?.id ?? null,
            created_at: after.createdAt,
            handed_over_at: after.handoff?.at ?? null,
            closed_at: after.closedAt ?? null,
            summary,
          },
        );
        if (isWithPeople(before) || isWithPeople(after)) out.publish(QUEUE_CHANNEL, { kind: 'chat.queue', session });
      }
    },
  });

function lister(name: string, text: string, start: number) {
  const allCursors = defineCursors(name, Type.Tuple([Whole, Type.String()]));
  return async (sql: Sql, { limit, cursor }: { limit: number; cursor?: string }, ...filters: unknown[]) => {
    const cursors = allCursors.of(...filters);
    const [time, id] = cursors.read(cursor) ?? [start, ''];
    const rows = await sql.query<{ id: string; time: number; summary: string }>(text, [
      time,
      id,
      limit + 1,
      ...filters,
    ]);
    const { items, nextCursor } = toList(rows, limit, (last) => cursors.write([last.time, last.id]));
    // A row that release 0.1.0 wrote has no unread marks.
    const toSession = (summary: string): SessionSummary => ({ unreadFrom: unreadFrom({}), ...JSON.parse(summary) });
    return { items: items.map(({ summary }) => toSession(summary)), nextCursor };
  };
}

const listOwn = lister(
  'sessions',
  `select id, created_at as time, summary from support_sessions
   where owner_id = $4 and (created_at, id) < ($1::bigint, $2::text) order by created_at desc, id desc limit $3`,
  Number.MAX_SAFE_INTEGER,
);

const listQueue = lister(
  'queue',
  `select id, handed_over_at as time, summary from support_sessions
   where status = $4 and handed_over_at is not null and (handed_over_at, id) > ($1::bigint, $2::text)
     and ($5::text is null or agent_id = $5) order by handed_over_at, id limit $3`,
  0,
);

export const listRoutes = [
  defineRoute({
    path: '/v1/sessions',
    summary: 'List your own sessions, newest first',
    allow: 'user',
    query: Type.Object(listQuery),
    response: ListOf(SessionShape),
    handle: ({ node, query, caller }) => listOwn(node.db, query, caller.id),
  }),
  defineRoute({
    path: '/v1/support/queue',
    summary: 'List the sessions that were handed to people, longest ago first',
    allow: ['agent'],
    query: Type.Object({
      ...listQuery,
      status: Type.Enum(['waiting', 'agent', 'closed'], { default: 'waiting' }),
      agent: Type.Optional(Type.String({ description: "Only this agent's." })),
    }),
    response: ListOf(SessionShape),
    handle: ({ node, query }) => listQueue(node.db, query, query.status, query.agent ?? null),
  }),
];
