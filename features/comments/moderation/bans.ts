import {
  type Check,
  collection,
  defineActor,
  defineRoute,
  defineWrite,
  Problem,
  problem,
  Type,
} from '../../../index.ts';
import {
  type AuditRecord,
  andThen,
  audit,
  defineCursors,
  isoTime,
  ListOf,
  listQuery,
  Nullable,
  Reason,
  Time,
  toList,
  UserId,
} from '../../common/index.ts';
import { DAY_MS } from '../../limits/index.ts';
import { STAFF } from '../../targets/index.ts';
import { loadPeople, PersonSchema } from '../search/people.ts';
import { followRules } from './followed.ts';

export interface Ban {
  at: number;
  /** Null for good. */
  until: number | null;
  by: string;
  reason: string | null;
}

/** By actor: what reaches other people. A banned user may still take things back, and talk to support. */
const FORBIDDEN = new Map([
  ['thread', ['post', 'edit', 'like', 'report']],
  ['targetLikes', ['set']],
  ['person', ['follow']],
]);

/** Keyed by the user's id. */
export const banActor = defineActor({
  name: 'ban',
  state: (): { ban: Ban | null } => ({ ban: null }),
  collections: { audit: collection<AuditRecord>() },
  messages: {
    ban: {
      schema: Type.Object({ until: Nullable(Type.Integer()), reason: Type.Optional(Type.String()) }),
      handle(context, { until, reason }) {
        const by = context.caller.id;
        context.state.ban = { at: context.now, until, by, reason: reason ?? null };
        audit(context, { by, action: 'ban', userId: context.key, reason, details: { until: endOf(until) } });
        context.emit(`user:${context.key}`, { kind: 'user.banned', userId: context.key, until }, context.key);
      },
    },
    unban: {
      schema: Type.Object({}),
      handle(context) {
        const userId = context.key;
        if (!context.state.ban) return;
        audit(context, { by: context.caller.id, action: 'unban', userId });
        context.emit(`user:${userId}`, { kind: 'user.unbanned', userId }, userId);
        context.state.ban = null;
      },
    },
  },
});

const endOf = (until: number | null) => (until === null ? null : isoTime(until));
const IN_FORCE = 'from moderation_bans where (until is null or until > $1)';
/** The list is kept until it changes, so it must not lose a ban to a clock that is ahead for a while. */
const CLOCK_SLACK_MS = 30 * DAY_MS;

/** `until` is undefined without a ban. */
export const isInForce = (until: number | null | undefined, now: number): boolean =>
  until === null || (until ?? 0) > now;

export const BanSchema = Type.Object({
  at: Time,
  until: Nullable(Time),
  by: Type.String(),
  reason: Nullable(Type.String()),
});
export const showBan = ({ at, until, by, reason }: Ban) => ({ at: isoTime(at), until: endOf(until), by, reason });

export const bans = followRules(
  'bans',
  (sql, now) =>
    sql.query<{ userId: string; until: number | null }>(`select user_id as "userId", until ${IN_FORCE} order by 1`, [
      now - CLOCK_SLACK_MS,
    ]),
  (rows) => new Map(rows.map(({ userId, until }) => [userId, until])),
);

export const checkBan: Check = (event, { node, caller }) => {
  if (!FORBIDDEN.get(event.actor.name)?.includes(event.message)) return;
  if ((event.payload as { liked?: boolean }).liked === false) return;
  return andThen(bans.get(node), (banned) => {
    const until = banned.get(caller.id);
    if (until === undefined || !isInForce(until, node.clock())) return;
    throw new Problem(403, 'banned', until === null ? 'You are banned.' : `You are banned until ${isoTime(until)}.`);
  });
};

const cursors = defineCursors('bans', Type.String());
const ofUser = { path: '/v1/moderation/bans/:userId', allow: STAFF, params: Type.Object({ userId: UserId }) };

export const banRoutes = [
  defineRoute({
    path: '/v1/me/ban',
    summary: 'Tell whether you are banned, why, and until when',
    allow: 'user',
    response: Type.Object({ ban: Nullable(Type.Pick(BanSchema, ['until', 'reason'])) }),
    async handle({ node, caller }) {
      const ban = (await node.read(banActor.state, caller.id))?.ban;
      return {
        ban: ban && isInForce(ban.until, node.clock()) ? { until: endOf(ban.until), reason: ban.reason } : null,
      };
    },
  }),
  defineWrite({
    ...ofUser,
    method: 'PUT',
    summary: 'Ban a user, until a time or for good',
    body: Type.Object({ until: Type.Optional(Time), reason: Type.Optional(Reason) }),
    event({ node, params, body }) {
      const until = body.until === undefined ? null : Date.parse(body.until);
      if (until !== null && !(until > node.clock())) {
        throw problem('invalid_request', 'body.until must be in the future.', { field: 'body.until' });
      }
      return banActor.to(params.userId, 'ban', { until, reason: body.reason });
    },
  }),
  defineWrite({
    ...ofUser,
    method: 'DELETE',
    summary: 'Lift a ban',
    event: ({ params }) => banActor.to(params.userId, 'unban', {}),
  }),
  defineRoute({
    path: '/v1/moderation/bans',
    summary: 'List the bans in force',
    allow: STAFF,
    query: Type.Object(listQuery),
    response: ListOf(Type.Object({ userId: UserId, user: PersonSchema, ...BanSchema.properties })),
    async handle({ node, query: { limit, cursor } }) {
      const rows = await node.adminDb.query<Ban & { userId: string }>(
        `select user_id as "userId", at, until, by, reason ${IN_FORCE} and user_id > $2 order by user_id limit $3`,
        [node.clock(), cursors.read(cursor) ?? '', limit + 1],
      );
      const personOf = await loadPeople(
        node.adminDb,
        rows.map(({ userId }) => userId),
      );
      const shown = rows.map((row) => ({ userId: row.userId, user: personOf(row.userId), ...showBan(row) }));
      return toList(shown, limit, ({ userId }) => cursors.write(userId));
    },
  }),
];
