import { defineRoute, defineWrite, type Route, Type } from '../../index.ts';
import { defineCursors, isoTime, ListOf, listQuery, Nullable, Time, toList, Whole } from '../common/index.ts';
import { loadProfiles, ProfileSchema } from '../profiles/index.ts';
import { inbox, NOTICE_KINDS } from './inbox.ts';
import { type Reader, readNotices, type SubjectReader } from './reading.ts';

const MAX_UNREAD_COUNT = 100;
const noticeCursors = defineCursors('notifications', Whole);

const NoticeSchema = Type.Object(
  {
    id: Type.String(),
    kind: Type.Enum(NOTICE_KINDS),
    actors: Type.Array(ProfileSchema, { description: 'Who did it. For likes, up to three of the latest.' }),
    count: Type.Integer({ description: 'How many people did it.' }),
    target: Nullable(Type.String()),
    commentId: Nullable(Type.String()),
    text: Nullable(Type.String()),
    read: Type.Boolean(),
    createdAt: Time,
  },
  { title: 'Notice' },
);

const stateOf = async ({ node, caller }: Reader) =>
  (await node.read(inbox.state, caller.id)) ?? { latest: 0, readUpTo: 0 };

export const inboxRoutes = (readSubjects: SubjectReader): Route[] => [
  defineRoute({
    path: '/v1/me/notifications',
    summary: "List the caller's notices, newest first",
    allow: 'user',
    query: Type.Object(listQuery),
    response: ListOf(NoticeSchema),
    async handle(request) {
      const { limit, cursor } = request.query;
      const cursors = noticeCursors.of(request.caller.id);
      const before = cursors.read(cursor);
      const { latest, readUpTo } = await stateOf(request);
      const notices = await readNotices(request, readSubjects, { latest, before, wanted: limit + 1 });
      const { items, nextCursor } = toList(notices, limit, ({ number }) => cursors.write(number));
      const profileOf = await loadProfiles(
        request.node.db,
        items.flatMap(({ by }) => by),
      );
      return {
        items: items.map(({ number, kind, by, count, target, commentId, text, createdAt }) => ({
          id: String(number),
          kind,
          actors: by.map((id) => profileOf(id)),
          count: count ?? 1,
          target: target ?? null,
          commentId: commentId ?? null,
          text: text ?? null,
          read: number <= readUpTo,
          createdAt: isoTime(createdAt),
        })),
        nextCursor,
      };
    },
  }),
  defineRoute({
    path: '/v1/me/notifications/unread',
    summary: `Count the caller's unread notices, up to ${MAX_UNREAD_COUNT}`,
    allow: 'user',
    response: Type.Object({ count: Type.Integer(), hasMore: Type.Boolean() }),
    async handle(request) {
      const { latest, readUpTo } = await stateOf(request);
      const span = { latest, after: readUpTo, wanted: MAX_UNREAD_COUNT + 1 };
      const { length } = await readNotices(request, readSubjects, span);
      return { count: Math.min(length, MAX_UNREAD_COUNT), hasMore: length > MAX_UNREAD_COUNT };
    },
  }),
  defineWrite({
    method: 'POST',
    path: '/v1/me/notifications/read',
    summary: 'Mark a notice and all older ones as read; without `upTo`, all of them',
    allow: 'user',
    body: Type.Object({ upTo: Type.Optional(Type.String({ pattern: '^\\d{1,15}$', description: "A notice's id." })) }),
    event: ({ caller, body: { upTo } }) => inbox.to(caller.id, 'markRead', upTo ? { upTo: Number(upTo) } : {}),
  }),
];
