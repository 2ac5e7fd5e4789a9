// POST /v1/batch: many writes in one request, each treated as if it had come alone.

import type { FastifyInstance, FastifyRequest } from 'fastify';
import FindMyWay from 'find-my-way';
import { type Static, Type } from 'typebox';
import { defineRoute, type Route, type RouteRequest, type WriteRoute } from '../../api/define-route.ts';
import { closed, compileCheck } from '../../platform/schema.ts';
import { MAX_USER_ID_BYTES } from '../../protocol/envelope.ts';
import { problem } from '../../protocol/errors.ts';
import { keyProblem } from '../../protocol/plain-data.ts';
import { checkAllowed, identify } from '../http/access.ts';
import { checker, invalidInput, MAX_BODY_BYTES, parseBody, textReader } from '../http/input.ts';
import type { RouteServices } from '../http/mount-route.ts';
import { describeRoute } from '../http/openapi.ts';
import { answerTo, describeError } from '../http/problems.ts';
import type { Identity } from '../http/tokens.ts';
import { checkIdempotencyKey, readIdempotencyKey, type Storing, writer } from './accept.ts';

const PATH = '/v1/batch';
const MAX_WRITES = 1000;
const MAX_BATCH_BYTES = 2 * 2 ** 20;
const NOTHING = Type.Object({});

const Write = Type.Object(
  {
    method: Type.Enum(['POST', 'PUT', 'PATCH', 'DELETE']),
    path: Type.String({ maxLength: 16_384, description: 'Percent-encoded, such as /v1/targets/video-7/like.' }),
    body: Type.Optional(Type.Unknown()),
    idempotencyKey: Type.Optional(Type.String()),
    actFor: Type.Optional(Type.String({ description: 'With a service token: the id of the user to act for.' })),
  },
  { title: 'BatchWrite' },
);
const Answer = Type.Object(
  {
    status: Type.Integer(),
    body: Type.Unknown({ description: 'What the write alone would have answered.' }),
    retryAfterSeconds: Type.Optional(Type.Integer()),
  },
  { title: 'BatchAnswer' },
);
const listOf = <Item extends typeof Write | Type.TUnknown>(item: Item) =>
  Type.Object({ writes: Type.Array(item, { minItems: 1, maxItems: MAX_WRITES }) });

/** Only for /openapi.json. */
const described = defineRoute({
  method: 'POST',
  path: PATH,
  summary: `Send up to ${MAX_WRITES} writes, which are stored in order and answered one by one`,
  allow: 'user',
  group: 'writes',
  body: listOf(Write),
  response: Type.Object({ answers: Type.Array(Answer) }),
  handle: () => ({ answers: [] }),
});

const checkList = compileCheck(closed(listOf(Type.Unknown())));
const checkWrite = compileCheck(closed(Write));

function batchable(route: WriteRoute, services: RouteServices) {
  return {
    allow: route.allow,
    readParams: textReader('path', route.params ?? NOTHING),
    checkBody: checker('body', closed(route.body ?? NOTHING)),
    write: writer(route, services),
  };
}

function callerOf({ caller }: Identity, actFor: string | undefined) {
  if (actFor === undefined) return caller;
  checkAllowed(['service'], caller);
  const bad = keyProblem(actFor, MAX_USER_ID_BYTES);
  if (bad) throw invalidInput('actFor', { path: '', problem: bad });
  return { id: actFor, roles: [] };
}

export function mountBatch(server: FastifyInstance, routes: readonly Route[], services: RouteServices): void {
  const { tokens, node, admission } = services;
  const router = FindMyWay({ maxParamLength: 16_384 });
  for (const route of routes) {
    if ('event' in route && !route.authenticate)
      router.on(route.method, route.path, () => {}, batchable(route, services));
  }

  function preparer({ headers, ip: address, body: bytes }: FastifyRequest, identity: Identity) {
    const sharedKey = readIdempotencyKey(headers);
    const mayHoldLargeBody = (bytes as Buffer).length > MAX_BODY_BYTES;
    const shared = { query: {}, claims: identity.claims, headers, address, node, setHeader() {} };
    return async (given: unknown, index: number): Promise<Storing> => {
      const fault = checkWrite(given);
      if (fault) throw invalidInput(`writes[${index}]`, fault);
      const { method, path, body = {}, idempotencyKey, actFor } = given as Static<typeof Write>;
      const found = router.find(method, path);
      if (!found?.store) throw problem('not_found', 'This node has no such write route.');
      const { allow, readParams, checkBody, write } = found.store as ReturnType<typeof batchable>;
      const caller = callerOf(identity, actFor);
      checkAllowed(allow, caller);
      const request: RouteRequest = { ...shared, caller, params: readParams(found.params), body: checkBody(body) };
      if (mayHoldLargeBody && Buffer.byteLength(JSON.stringify(body)) > MAX_BODY_BYTES) {
        throw problem('body_too_large', `body must be at most ${MAX_BODY_BYTES} bytes.`, { field: 'body' });
      }
      const key = checkIdempotencyKey(idempotencyKey, 'idempotencyKey') ?? (sharedKey && `${sharedKey}/${index}`);
      return write(request, { key });
    };
  }

  function refusal(error: unknown): string {
    const { status, headers, body } = answerTo(describeError(error, node.logger, { route: PATH }));
    const retry = headers['retry-after'] ? `,"retryAfterSeconds":${headers['retry-after']}` : '';
    return `{"status":${status},"body":${body}${retry}}`;
  }

  server.post(PATH, {
    schema: describeRoute(described),
    bodyLimit: MAX_BATCH_BYTES,
    onRequest: (_request, _reply, done) => done(admission.refusalOfAnyWrite()),
    async handler(raw, reply) {
      const identity = await identify(raw.headers, tokens);
      checkAllowed('user', identity?.caller);
      const list = parseBody(raw.body, raw.headers['content-type']);
      const fault = checkList(list);
      if (fault) throw invalidInput('body', fault);
      // All are checked at once, so that they share their reads, and only then stored in order.
      const checked = await Promise.allSettled(
        (list as { writes: unknown[] }).writes.map(preparer(raw, identity as Identity)),
      );
      const answers = checked.map((one) =>
        one.status === 'rejected'
          ? Promise.resolve(refusal(one.reason))
          : one.value().then(({ status, body }) => `{"status":${status},"body":${body}}`, refusal),
      );
      reply.type('application/json; charset=utf-8');
      return `{"answers":[${(await Promise.all(answers)).join()}]}`;
    },
  });
}
