import { collection, defineActor, defineProjection, defineRoute, defineWrite, Type } from '../../index.ts';
import { andThen, isoTime, ListOf, listQuery, Time } from '../common/index.ts';
import { mayRead, readableTarget, TargetParams, targetRules } from '../targets/index.ts';
import { latestFirst } from './latest-first.ts';

/** One for each user. Each entry holds the time when it was added. */
export const favourites = defineActor({
  name: 'favourites',
  collections: { targets: collection<number>() },
  messages: {
    add: {
      schema: TargetParams,
      handle(context, { target }) {
        if (context.entries.targets.has(target)) return;
        context.entries.targets.set(target, context.acceptedAt);
        context.emit(`user:${context.key}`, { kind: 'target.favourited', target, userId: context.key });
      },
    },
    remove: {
      schema: TargetParams,
      handle(context, { target }) {
        if (!context.entries.targets.has(target)) return;
        context.entries.targets.delete(target);
        context.emit(`user:${context.key}`, { kind: 'target.unfavourited', target, userId: context.key });
      },
    },
  },
});

export const favouritesProjection = defineProjection({
  name: 'favourites',
  tables: `
    create table favourites (
      user_id text collate "C", target text collate "C", since bigint not null, primary key (user_id, target));
    create index on favourites (user_id, since, target)`,
  sources: { targets: favourites.collections.targets },
  apply({ targets }, out) {
    for (const { actorKey, key: target, after } of targets) {
      if (after === undefined) out.delete('favourites', { user_id: actorKey, target });
      else out.upsert('favourites', { user_id: actorKey, target }, { since: after });
    }
  },
});

const listFavourites = latestFirst('favourites', 'user_id', 'target');
const one = { path: '/v1/targets/:target/favourite', allow: 'user', params: TargetParams } as const;

export const favouriteRoutes = [
  defineWrite({
    ...one,
    method: 'PUT',
    summary: "Add a target to the caller's private favourites",
    event: (request) =>
      andThen(readableTarget(request, request.params.target), () =>
        favourites.to(request.caller.id, 'add', request.params),
      ),
  }),
  defineWrite({
    ...one,
    method: 'DELETE',
    summary: "Remove a target from the caller's favourites",
    event: ({ caller, params }) => favourites.to(caller.id, 'remove', params),
  }),
  defineRoute({
    ...one,
    summary: "Read whether a target is one of the caller's favourites",
    response: Type.Object({ favourite: Type.Boolean() }),
    handle: async ({ node, caller, params }) => ({
      favourite: (await node.read(favourites.collections.targets, caller.id, params.target)) !== undefined,
    }),
  }),
  defineRoute({
    path: '/v1/me/favourites',
    summary: "List the caller's favourites that they may read, latest first. A short page may still have a nextCursor.",
    allow: 'user',
    query: Type.Object(listQuery),
    response: ListOf(Type.Object({ id: Type.String(), since: Time })),
    async handle(request) {
      const { items, nextCursor } = await listFavourites(request.node.db, request.caller.id, request.query);
      const isReadable = await Promise.all(
        items.map(async ({ id }) => mayRead(id, await targetRules(request.node, id), request)),
      );
      const shown = items.filter((_, index) => isReadable[index]);
      return { items: shown.map(({ id, since }) => ({ id, since: isoTime(since) })), nextCursor };
    },
  }),
];
