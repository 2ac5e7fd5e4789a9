// The record of who did what, and statistics.
import { defineRoute, readSource, type Static, Type } from '../../../index.ts';
import {
  defineCursors,
  isoTime,
  ListOf,
  listQuery,
  Nullable,
  TargetId,
  Time,
  toList,
  UserId,
  Whole,
} from '../../common/index.ts';
import { STAFF } from '../../targets/index.ts';
import { entryKeys } from '../lookup.ts';
import { loadPeople, PersonSchema } from '../search/people.ts';
import { CommentId } from '../shape.ts';
import { STATUSES } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';

const Text = Nullable(Type.String());
const Audited = Type.Object({
  id: Type.String(),
  at: Time,
  by: Type.String(),
  action: Type.String(),
  target: Text,
  commentId: Text,
  userId: Text,
  reason: Text,
  details: Type.Unknown(),
});
const About = Type.Object({
  byName: Text,
  user: Nullable(PersonSchema),
  comment: Nullable(Type.Object({ text: Text, status: Type.Enum(STATUSES) }, { description: 'As it is now.' })),
});
const auditCursors = defineCursors('audit', Type.Tuple([Whole, Type.String()]));

const auditRoute = defineRoute({
  path: '/v1/moderation/audit',
  summary: 'List what moderators, owners and the backend have done, newest first',
  allow: STAFF,
  query: Type.Object({
    by: Type.Optional(UserId),
    target: Type.Optional(TargetId),
    commentId: Type.Optional(CommentId),
    userId: Type.Optional(UserId),
    ...listQuery,
  }),
  response: ListOf(Type.Object({ ...Audited.properties, ...About.properties })),
  async handle({ node, query: { by, target, commentId, userId, limit, cursor } }) {
    const cursors = auditCursors.of(by, target, commentId, userId);
    const rows = await node.adminDb.query<Omit<Static<typeof Audited>, 'at'> & { at: number }>(
      `select id, at, by, action, target, comment_id as "commentId", user_id as "userId", reason, details
       from moderation_audit
       where ($1::text is null or by = $1) and ($2::text is null or target = $2)
         and ($3::text is null or comment_id = $3) and ($4::text is null or user_id = $4) and (at, id) < ($5, $6)
       order by at desc, id desc limit $7`,
      [by, target, commentId, userId, ...(cursors.read(cursor) ?? [Number.MAX_SAFE_INTEGER, '']), limit + 1],
    );
    const list = toList(rows, limit, ({ at, id }) => cursors.write([at, id]));
    const personOf = await loadPeople(
      node.adminDb,
      rows.flatMap((row) => [row.by, row.userId ?? row.by]),
    );
    const comments = await readSource(
      node.adminDb,
      thread.collections.comments,
      entryKeys(rows.map((row) => row.commentId ?? '')),
    );
    const items = list.items.map((row, index) => {
      const stored = comments[index];
      const comment = stored ? { text: stored.status === 'deleted' ? null : stored.text, status: stored.status } : null;
      const user = row.userId === null ? null : personOf(row.userId);
      return { ...row, at: isoTime(row.at), byName: personOf(row.by).name, user, comment };
    });
    return { ...list, items };
  },
});

const Day = Type.String({ format: 'date', pattern: '^[1-9]' });
const days = { from: Type.Optional(Day), to: Type.Optional(Day) };
const Count = Type.Integer();
const counts = { total: Count, visible: Count, held: Count, hidden: Count, deleted: Count };
const DayCounts = Type.Object({ day: Day, ...counts });
const TargetCounts = Type.Object({ target: Type.String(), ...counts });

const TOTAL = `sum(${STATUSES.join(' + ')})`;
const SUMS = `${TOTAL}::bigint as total, ${STATUSES.map((status) => `sum(${status})::bigint as ${status}`).join(', ')}
  from comment_days where day between coalesce($1::date, '-infinity') and coalesce($2::date, 'infinity')`;
const dayCursors = defineCursors('days', Day);
const targetCursors = defineCursors('targets', Type.Tuple([Whole, Type.String()]));

export const recordRoutes = [
  auditRoute,
  defineRoute({
    path: '/v1/moderation/stats/days',
    summary: 'Count comments by the day (UTC) on which they were posted, latest first',
    allow: STAFF,
    query: Type.Object({ target: Type.Optional(TargetId), ...days, ...listQuery }),
    response: ListOf(DayCounts),
    async handle({ node, query: { target, from, to, limit, cursor } }) {
      const rows = await node.adminDb.query<Static<typeof DayCounts>>(
        `select day::text, ${SUMS} and ($3::text is null or target = $3) and day < $4::date
         group by comment_days.day order by comment_days.day desc limit $5`,
        [from, to, target, dayCursors.of(target, from, to).read(cursor) ?? 'infinity', limit + 1],
      );
      return toList(rows, limit, ({ day }) => dayCursors.of(target, from, to).write(day));
    },
  }),
  defineRoute({
    path: '/v1/moderation/stats/targets',
    summary: 'Count comments by target, busiest first',
    allow: STAFF,
    query: Type.Object({ ...days, ...listQuery }),
    response: ListOf(TargetCounts),
    async handle({ node, query: { from, to, limit, cursor } }) {
      const rows = await node.adminDb.query<Static<typeof TargetCounts>>(
        `select target, ${SUMS} group by target having (${TOTAL}, target) < ($3, $4)
         order by total desc, target desc limit $5`,
        [from, to, ...(targetCursors.of(from, to).read(cursor) ?? [Number.MAX_SAFE_INTEGER, '']), limit + 1],
      );
      return toList(rows, limit, ({ total, target }) => targetCursors.of(from, to).write([total, target]));
    },
  }),
];
