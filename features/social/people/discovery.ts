// Both queries start from whom the caller follows, and read a fixed number of rows at most.
import { defineRoute, Type } from '../../../index.ts';
import { defineCursors, ListOf, listQuery, toList, UserId, Whole } from '../../common/index.ts';
import { shed } from '../../limits/index.ts';
import { ProfileSchema } from '../../profiles/index.ts';
import { withProfiles } from '../with-profiles.ts';

const COMPARED_PER_PAGE = 5000;
const SAMPLED_FOLLOWS = 100;
const SAMPLED_FOLLOWS_OF_EACH = 100;

const query = Type.Object(listQuery);
const commonCursors = defineCursors('commonFollows', Type.String());
const suggestionCursors = defineCursors('suggestions', Type.Tuple([Whole, Type.String()]));

// Gives the shared follows, and the last one compared if there may be more. The limits force index lookups.
const COMMON = `
  select id, shared, place = ${COMPARED_PER_PAGE} as "isEdge" from (
    select mine.followed as id, theirs.found is not null as shared, mine.place
    from (select followed, row_number() over (order by followed) as place from follows
          where follower = $1 and followed > $3 order by followed limit ${COMPARED_PER_PAGE}) mine
    left join lateral (select 1 as found from follows where follower = $2 and followed = mine.followed limit 1) theirs
      on true) compared
  where shared or place = ${COMPARED_PER_PAGE} order by id limit $4`;

const SUGGESTED = `
  select id, mutual from (
    select theirs.followed as id, count(*) as mutual
    from (select followed from follows where follower = $1 order by since desc, followed desc limit ${SAMPLED_FOLLOWS}) mine,
      lateral (select followed from follows where follower = mine.followed
               order by since desc, followed desc limit ${SAMPLED_FOLLOWS_OF_EACH}) theirs
    group by theirs.followed order by mutual desc, id offset 0) ranked
  where id <> $1 and (-mutual, id) > (-$2::bigint, $3)
    and not exists (select from follows where follower = $1 and followed = id offset 0)
    and not exists (select from blocks where blocker = $1 and blocked = id offset 0)
    and not exists (select from blocks where blocker = id and blocked = $1 offset 0)
  order by mutual desc, id limit $4`;

export const discoveryRoutes = [
  defineRoute({
    path: '/v1/users/:id/following/common',
    summary: 'List whom both the caller and a user follow, by id. A short page may still have a nextCursor.',
    allow: 'user',
    params: Type.Object({ id: UserId }),
    query,
    response: ListOf(ProfileSchema),
    async handle({ node, caller, params, query: { limit, cursor } }) {
      shed(node, 'deepPages');
      const cursors = commonCursors.of(caller.id, params.id);
      const values = [caller.id, params.id, cursors.read(cursor) ?? '', limit + 1];
      const rows = await node.db.query<{ id: string; shared: boolean; isEdge: boolean }>(COMMON, values);
      const { items, nextCursor } = toList(rows, limit, ({ id }) => cursors.write(id));
      const edge = items.find(({ isEdge }) => isEdge);
      const list = {
        items: items.filter(({ shared }) => shared),
        nextCursor: edge ? cursors.write(edge.id) : nextCursor,
      };
      return withProfiles(node.db, list, () => ({}));
    },
  }),
  defineRoute({
    path: '/v1/me/suggestions',
    summary: 'List people whom the caller may know, by how many of those the caller follows follow them',
    allow: 'user',
    query,
    response: ListOf(Type.Object({ ...ProfileSchema.properties, mutualCount: Type.Integer() })),
    async handle({ node, caller, query: { limit, cursor } }) {
      shed(node, 'deepPages');
      const after = suggestionCursors.of(caller.id).read(cursor) ?? [SAMPLED_FOLLOWS + 1, ''];
      const rows = await node.db.query<{ id: string; mutual: number }>(SUGGESTED, [caller.id, ...after, limit + 1]);
      const list = toList(rows, limit, ({ mutual, id }) => suggestionCursors.of(caller.id).write([mutual, id]));
      return withProfiles(node.db, list, ({ mutual }) => ({ mutualCount: mutual }));
    },
  }),
];
