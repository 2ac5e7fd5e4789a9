// Bulk removal: an actor that searches a page at a time, so a restart loses nothing and a large one floods nothing.
import {
  collection,
  defineActor,
  defineEffect,
  defineRoute,
  defineWrite,
  hasReached,
  type Mark,
  problem,
  rootIdOf,
  type Sql,
  Type,
} from '../../../index.ts';
import { type AuditRecord, audit, isoTime, Reason } from '../../common/index.ts';
import { STAFF } from '../../targets/index.ts';
import { checkFilter, type Filter, SearchFields, searchCursors, searchPage } from '../search/filter.ts';
import { searchProjection } from '../search/projection.ts';
import { thread } from '../thread/thread.ts';

const REMOVAL = 'removal';
const PAGE_SIZE = 500;
/** Before the first page, and again for as long as the search table lacks what was posted before the request. */
const CATCH_UP_MS = 1000;
const PAUSE_MS = 100;

const Request = Type.Object({ ...SearchFields.properties, reason: Type.Optional(Reason) });
const MarkSchema = Type.Optional(Type.Object({ id: Type.String(), acceptedAt: Type.Number() }));
const Progress = Type.Object({ status: Type.Enum(['running', 'done', 'failed']), matchCount: Type.Integer() });

interface Removal {
  filter: Filter;
  by: string;
  reason?: string;
  status: 'running' | 'done' | 'failed';
  matchCount: number;
}

export function createRemovals(workersDb: () => Sql) {
  const search = defineEffect({
    timeoutMs: 60_000,
    retries: 10,
    concurrency: 1,
    async run({ filter, cursor, mark }: { filter: Filter; cursor?: string; mark?: Mark }) {
      if (mark && !(await hasReached(workersDb(), mark, searchProjection))) return null;
      const unhidden = { ...filter, statuses: ['visible', 'held'] };
      return searchPage(workersDb(), unhidden, 'asc', { limit: PAGE_SIZE, cursor }, searchCursors);
    },
  });

  const actor = defineActor({
    name: REMOVAL,
    version: 2,
    upgrades: { 2: {} },
    state: (): Removal => ({ filter: {}, by: '', status: 'running', matchCount: 0 }),
    collections: { audit: collection<AuditRecord>() },
    messages: {
      begin: {
        schema: Type.Object({ ...Request.properties, mark: MarkSchema }),
        handle(context, { reason, mark, ...given }) {
          if (context.state.by) return;
          const by = context.caller.id;
          const filter = { to: isoTime(context.acceptedAt + 1), ...given };
          Object.assign(context.state, { filter, by, reason });
          const { target, authorId: userId } = given;
          audit(context, { by, action: 'bulk_remove', reason, target, userId, details: filter });
          context.setTimer('next', context.now + CATCH_UP_MS, 'next', { mark });
        },
      },
      next: {
        schema: Type.Object({ cursor: Type.Optional(Type.String()), mark: MarkSchema }),
        handle: (context, from) => context.start('search', { filter: context.state.filter, ...from }),
      },
    },
    effects: {
      search: {
        call: search,
        done(context, page, { mark }) {
          if (!page) return context.setTimer('next', context.now + CATCH_UP_MS, 'next', { mark });
          const { items, nextCursor } = page;
          const { by, reason } = context.state;
          for (const id of items) context.send(thread, rootIdOf(id), 'decide', { id, action: 'remove', by, reason });
          context.state.matchCount += items.length;
          if (nextCursor) context.setTimer('next', context.now + PAUSE_MS, 'next', { cursor: nextCursor });
          context.state.status = nextCursor ? 'running' : 'done';
        },
        failed(context) {
          context.state.status = 'failed';
        },
      },
    },
  });

  const routes = [
    defineWrite({
      method: 'POST',
      path: '/v1/moderation/removals',
      summary: 'Hide every comment by a user, or that a search finds',
      allow: STAFF,
      body: Request,
      async event({ node, body, newId }) {
        if (body.authorId === undefined && body.q === undefined) {
          throw problem('invalid_request', 'body must have authorId or q.', { field: 'body' });
        }
        checkFilter('body', body);
        return actor.to(newId(REMOVAL), 'begin', { ...body, mark: await node.mark() });
      },
    }),
    defineRoute({
      path: '/v1/moderation/removals/:id',
      summary: 'See how far a bulk removal has come',
      allow: STAFF,
      params: Type.Object({ id: Type.String() }),
      response: Progress,
      async handle({ node, params: { id } }) {
        const removal = node.ids.isValid(REMOVAL, id) ? await node.read(actor.state, id) : undefined;
        if (!removal) throw problem('not_found', 'There is no such removal.');
        return { status: removal.status, matchCount: removal.matchCount };
      },
    }),
  ];

  return { actor, routes };
}
