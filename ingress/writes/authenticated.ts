// Write routes that authenticate their callers themselves, such as a payment provider's webhook.

import type { FastifyReply, FastifyRequest } from 'fastify';
import { Type } from 'typebox';
import { Clean } from 'typebox/value';
import type { WriteRoute } from '../../api/define-route.ts';
import { toError } from '../../platform/errors.ts';
import { MAX_USER_ID_BYTES } from '../../protocol/envelope.ts';
import { isProblem, problem } from '../../protocol/errors.ts';
import { keyProblem } from '../../protocol/plain-data.ts';
import { checker, parseJson, textReader } from '../http/input.ts';
import type { RouteServices } from '../http/mount-route.ts';
import { checkIdempotencyKey, writeHandler } from './accept.ts';

const NO_BYTES = Buffer.alloc(0);

export function authenticatedHandler(route: WriteRoute, services: RouteServices) {
  const { node } = services;
  const readParams = textReader('path', route.params ?? Type.Object({}));
  const schema = route.body ?? Type.Object({});
  const checkBody = checker('body', schema);
  const answer = writeHandler(route, services);

  async function authenticate(request: Parameters<NonNullable<WriteRoute['authenticate']>>[0]) {
    try {
      return await route.authenticate?.(request);
    } catch (error) {
      if (isProblem(error)) throw error;
      // Providers' libraries throw for a bad signature.
      node.logger.warn({ route: route.path, reason: toError(error).message }, 'a caller failed to authenticate');
      return undefined;
    }
  }

  return async (raw: FastifyRequest, reply: FastifyReply): Promise<string> => {
    const { headers, ip: address } = raw;
    const params = readParams(raw.params) as never;
    const rawBody = raw.body instanceof Buffer ? raw.body : NO_BYTES;
    const known = await authenticate({ rawBody, headers, params, address, node });
    if (!known) throw problem('unauthenticated', 'This route does not accept the sender of this request.');
    const badId = keyProblem(known.caller?.id, MAX_USER_ID_BYTES);
    if (badId) throw new Error(`authenticate of ${route.path} gave a caller.id that ${badId}.`);
    const given = known.body ?? (route.body ? parseJson(rawBody, 'body') : {});
    // A provider adds fields when it likes, so those that the schema does not list are dropped, and not refused.
    const body = checkBody(Clean(schema, given));
    const caller = { ...known.caller, roles: known.caller.roles ?? [] };
    const setHeader = (name: string, value: string) => void reply.header(name, value);
    const key = checkIdempotencyKey(known.idempotencyKey, 'idempotencyKey');
    const request = { params, query: {}, body, caller, claims: {}, headers, address, node, setHeader };
    return answer(request, reply.type('application/json; charset=utf-8'), key ? { key, isKeyEnough: true } : undefined);
  };
}
