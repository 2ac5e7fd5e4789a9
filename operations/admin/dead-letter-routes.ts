import { type Static, Type } from 'typebox';
import type { App } from '../../api/app.ts';
import { isHandledFailure } from '../../api/app.ts';
import { defineRoute, type Route } from '../../api/define-route.ts';
import type { NodeServices } from '../../api/node-services.ts';
import { readRecordAgain } from '../../processor/streams/read-record.ts';
import { FAILURES, problem } from '../../protocol/errors.ts';
import {
  type DeadLetter,
  type DeadLetterFilter,
  discardSome,
  listDeadLetters,
  loadDeadLetter,
  redriveSome,
  type Step,
  tallyDeadLetters,
} from '../../store/dead-letters.ts';
import { packHints, publishHints } from '../../store/hints.ts';
import { pageOf, readCursor, writeCursor } from './cursors.ts';
import {
  ADMIN,
  DeadLetterCountSchema,
  DeadLetterSchema,
  describeDelivery,
  isoTime,
  ListOf,
  listQuery,
  StepSchema,
  WholeDeadLetterSchema,
} from './schemas.ts';

/** Redriven messages count as backlog, and must leave room for users' writes. */
const HIGHEST_PRESSURE = 0.5;
const ID = /^\d{1,15}$/;
const Id = Type.String({ pattern: ID.source });
const text = Type.Optional(Type.String());
const filters = {
  code: Type.Optional(Type.Enum(FAILURES)),
  actor: text,
  key: text,
  message: text,
  upTo: Type.Optional(Type.String({ pattern: ID.source, description: 'Leaves out those with a higher id.' })),
};

const Selection = Type.Object(
  {
    ...filters,
    ids: Type.Optional(Type.Array(Id, { minItems: 1, maxItems: 1000 })),
    all: Type.Optional(Type.Literal(true, { description: 'Needed when nothing narrows the choice.' })),
    expectedCount: Type.Optional(
      Type.Integer({ minimum: 0, description: 'Refuses to start if more than this match.' }),
    ),
    cursor: listQuery.cursor,
  },
  { title: 'DeadLetterSelection' },
);

export const summarise = <Letter extends DeadLetter>(app: App, { id, failedAt, ...rest }: Letter) => ({
  id: String(id),
  isHandled: isHandledFailure(app, rest),
  failedAt: isoTime(failedAt),
  ...rest,
});

const narrow = <Parts extends { upTo?: string }>({ upTo, ...parts }: Parts) => ({
  ...parts,
  upTo: upTo === undefined ? undefined : Number(upTo),
});

function toFilter({ all, cursor, ids, expectedCount: _, ...parts }: Static<typeof Selection>): DeadLetterFilter {
  if (!all && !ids && Object.keys(parts).length === 0) {
    throw problem('invalid_request', 'Choose dead letters by ids, code, actor, key or message, or say all.', {
      field: 'body',
    });
  }
  const [after, upTo] =
    readCursor(cursor, /^\d{1,15}-\d{1,15}$/, 'body.cursor')
      ?.split('-')
      .map(Number) ?? [];
  return { ...narrow(parts), ids: ids?.map(Number), ...(cursor && { after, upTo }) };
}

const total = (tallies: { count: number }[]) => tallies.reduce((sum, { count }) => sum + count, 0);

/** Ids are drawn before their commits, so a letter can still appear below `upTo` after it was counted. */
async function refuseUncounted({ db }: NodeServices, filter: DeadLetterFilter, expectedCount: number) {
  const count = total(await tallyDeadLetters(db, filter));
  if (count <= expectedCount) return;
  throw problem('conflict', `There are now ${count} such dead letters, not ${expectedCount}. Nothing was done.`);
}

function stepRoute(
  verb: string,
  summary: string,
  run: (node: NodeServices, filter: DeadLetterFilter) => Promise<Step>,
) {
  return defineRoute({
    ...ADMIN,
    method: 'POST',
    path: `/v1/admin/dead-letters/${verb}`,
    summary,
    body: Selection,
    response: StepSchema,
    async handle({ node, body, caller }) {
      const filter = toFilter(body);
      if (body.expectedCount !== undefined && !body.cursor) await refuseUncounted(node, filter, body.expectedCount);
      const { count, keptCount, rest } = await run(node, filter);
      node.logger.info({ by: caller.id, count }, `${verb} of dead letters`);
      return { count, keptCount, nextCursor: rest ? writeCursor(`${rest.after}-${rest.upTo}`) : null };
    },
  });
}

export function deadLetterRoutes(app: App): Route[] {
  return [
    defineRoute({
      ...ADMIN,
      path: '/v1/admin/dead-letters',
      summary: 'List dead letters, oldest first',
      query: Type.Object({ ...listQuery, ...filters }),
      response: ListOf(DeadLetterSchema),
      async handle({ node, query: { limit, cursor, ...parts } }) {
        const after = Number(readCursor(cursor, ID) ?? 0);
        const letters = await listDeadLetters(node.adminDb, { ...narrow(parts), after }, limit + 1);
        return pageOf(
          letters,
          limit,
          ({ id }) => String(id),
          (letter) => summarise(app, letter),
        );
      },
    }),
    defineRoute({
      ...ADMIN,
      path: '/v1/admin/dead-letters/count',
      summary: 'Count dead letters, so that a redrive or a discard can be limited to those',
      query: Type.Object(filters),
      response: DeadLetterCountSchema,
      async handle({ node, query }) {
        const tallies = await tallyDeadLetters(node.adminDb, narrow(query));
        return {
          count: total(tallies),
          handledCount: total(tallies.filter((tally) => isHandledFailure(app, tally))),
          upTo: String(Math.max(0, ...tallies.map(({ upTo }) => upTo))),
        };
      },
    }),
    defineRoute({
      ...ADMIN,
      path: '/v1/admin/dead-letters/:id',
      summary: 'One dead letter, with its stack and its message or raw bytes',
      params: Type.Object({ id: Id }),
      response: WholeDeadLetterSchema,
      async handle({ node, params }) {
        const letter = await loadDeadLetter(node.adminDb, Number(params.id));
        if (!letter)
          throw problem('not_found', 'There is no such dead letter. It may have been redriven or discarded.');
        const { delivery, raw } = letter;
        return {
          ...summarise(app, letter),
          delivery: delivery && describeDelivery(delivery),
          raw: raw?.toString('base64') ?? null,
        };
      },
    }),
    stepRoute('redrive', 'Deliver some dead letters again, in their order', async (node, filter) => {
      if (node.pressure() > HIGHEST_PRESSURE) {
        throw problem('overloaded', 'The backlog is too long to add to. Try again shortly.', { retryAfterSeconds: 2 });
      }
      const step = await redriveSome(node.db, filter, {
        partitionCount: app.config.partitions,
        now: node.clock(),
        isHandled: (letter) => isHandledFailure(app, letter),
        readRecord: (consumer, raw) =>
          readRecordAgain(raw, app.consumers.get(consumer), {
            actors: app.actors,
            now: node.clock(),
            timeoutMs: app.config.handlerTimeoutMs,
          }),
      });
      publishHints(node.bus, packHints({ mail: step.partitions }));
      return step;
    }),
    stepRoute('discard', 'Delete some dead letters for good', async (node, filter) => {
      const step = await discardSome(node.db, filter, { partitionCount: app.config.partitions, now: node.clock() });
      publishHints(node.bus, packHints({ mail: step.partitions }));
      return step;
    }),
  ];
}
