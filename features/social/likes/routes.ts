import { defineRoute, defineView, defineWrite, type Sql, Type } from '../../../index.ts';
import { andThen, defineCursors, isoTime, ListOf, listQuery, Time, toList, Whole } from '../../common/index.ts';
import { shed } from '../../limits/index.ts';
import { PROFILE_AGE_MS, ProfileSchema } from '../../profiles/index.ts';
import { allowCaching, isPublic, readableTarget, TargetParams } from '../../targets/index.ts';
import { withProfiles } from '../with-profiles.ts';
import { targetLikes } from './actor.ts';

const ORDERS = {
  first: { cursors: defineCursors('firstLikers', Whole), start: 0, rest: '> $2 order by sequence' },
  latest: {
    cursors: defineCursors('latestLikers', Whole),
    start: Number.MAX_SAFE_INTEGER,
    rest: '< $2 order by sequence desc',
  },
};

type PageKey = [target: string, order: keyof typeof ORDERS, after: number, limit: number];

async function loadLikers(sql: Sql, [target, order, after, limit]: PageKey) {
  const { cursors, rest } = ORDERS[order];
  const rows = await sql.query<{ id: string; sequence: number; likedAt: number }>(
    `select user_id as id, sequence, liked_at as "likedAt" from target_likers
     where target = $1 and sequence ${rest} limit $3`,
    [target, after, limit + 1],
  );
  const list = toList(rows, limit, ({ sequence }) => cursors.of(target).write(sequence));
  return withProfiles(sql, list, ({ likedAt }) => ({ likedAt: isoTime(likedAt) }));
}

const likers = defineView({
  name: 'likers',
  maxAgeMs: PROFILE_AGE_MS,
  channel: ([target]: PageKey) => `target:${target}`,
  load: (sql, requests) => Promise.all(requests.map(({ key }) => loadLikers(sql, key))),
});

const write = (method: 'PUT' | 'DELETE', summary: string) =>
  defineWrite({
    method,
    path: '/v1/targets/:target/like',
    summary,
    allow: 'user',
    params: TargetParams,
    event(request) {
      const { target } = request.params;
      const liked = method === 'PUT';
      shed(request.node, 'likes');
      return andThen(readableTarget(request, target), (rules) => {
        const owner = rules.ownerId === null ? undefined : { id: rules.ownerId, restricted: !isPublic(rules) };
        return targetLikes.to(target, 'set', owner ? { liked, owner } : { liked });
      });
    },
  });

export const likeRoutes = [
  write('PUT', 'Like a target'),
  write('DELETE', 'Take back a like of a target'),
  defineRoute({
    path: '/v1/targets/:target/likers',
    summary: 'List who likes a target, from the first or the latest',
    allow: 'anyone',
    params: TargetParams,
    query: Type.Object({ order: Type.Enum(['first', 'latest'], { default: 'first' }), ...listQuery }),
    response: ListOf(Type.Object({ ...ProfileSchema.properties, likedAt: Time })),
    handle(request) {
      const { node, params, query } = request;
      const { cursors, start } = ORDERS[query.order];
      const key: PageKey = [
        params.target,
        query.order,
        cursors.of(params.target).read(query.cursor) ?? start,
        query.limit,
      ];
      if (query.cursor !== undefined) shed(node, 'deepPages');
      return andThen(readableTarget(request, params.target), (rules) => {
        allowCaching(request, rules);
        return node.views.get(likers, key);
      });
    },
  }),
];
