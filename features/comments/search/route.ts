import { defineRoute, type Route, Type } from '../../../index.ts';
import { ListOf, listQuery, TargetId, UserText } from '../../common/index.ts';
import { type Limits, limitOf, networkOf, shed, take } from '../../limits/index.ts';
import { isPublic, mayRead, readableTarget } from '../../targets/index.ts';
import { loadWhole } from '../lookup.ts';
import { CommentSchema } from '../shape.ts';
import { searchVisible } from './bounded.ts';
import { checkFilter, searchCursors } from './filter.ts';

export function searchRoute(limits: Limits | false): Route {
  const limit = limits && limitOf('searches', 'Searches', { perSecond: 5, perMinute: 60, ...limits.searches });
  return defineRoute({
    path: '/v1/comments/search',
    summary:
      'Search the visible comments of a target, or of all public ones. A short page may still have a nextCursor.',
    allow: 'anyone',
    query: Type.Object({ q: UserText(200), target: Type.Optional(TargetId), ...listQuery }),
    response: ListOf(CommentSchema),
    async handle(request) {
      const { node, caller, claims, address, query } = request;
      const { q, target } = query;
      const cursors = searchCursors.of(q, target);
      const before = cursors.read(query.cursor) ?? [Number.MAX_SAFE_INTEGER, ''];
      checkFilter('query', { q });
      shed(node, 'deepPages');
      if (target !== undefined) await readableTarget(request, target);
      const key = caller && claims.hubbubGuest !== true ? `user ${caller.id}` : networkOf(address);
      if (limit && !caller?.roles.length) await take(node, [{ limit, key }]);

      const { ids, next } = await searchVisible(node.db, { ...query, before });
      // The index may trail a removal or a restriction.
      const shown = (await loadWhole(node.db, ids)).filter(
        ({ stored, rules }) =>
          stored.status === 'visible' && (target === undefined ? isPublic(rules) : mayRead(target, rules, request)),
      );
      return { items: shown.map(({ comment }) => comment), nextCursor: next ? cursors.write(next) : null };
    },
  });
}
