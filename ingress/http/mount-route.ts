import type { FastifyInstance, FastifyReply, FastifyRequest, onRequestHookHandler } from 'fastify';
import { Type } from 'typebox';
import type { DirectRoute, Route, RouteRequest } from '../../api/define-route.ts';
import type { NodeServices } from '../../api/node-services.ts';
import { serialiserOf } from '../../platform/schema.ts';
import { Page } from '../../store/view.ts';
import { type AcceptServices, writeHandler } from '../writes/accept.ts';
import { authenticatedHandler } from '../writes/authenticated.ts';
import { checkAllowed, identify } from './access.ts';
import { bodyReader, textReader } from './input.ts';
import { describeRoute } from './openapi.ts';
import type { Identity, Tokens } from './tokens.ts';

const NOTHING = Type.Object({});
const NO_CLAIMS = Object.freeze({});

export interface RouteServices extends AcceptServices {
  tokens: Tokens;
  node: NodeServices;
}

type Sent = Buffer | string;
type Answer = (request: RouteRequest, reply: FastifyReply) => Sent | Promise<Sent>;

// A cached page is answered without a single promise.
function directHandler(route: DirectRoute): Answer {
  const toJson = serialiserOf(route.response);
  function serialise(value: unknown, { headers }: RouteRequest, reply: FastifyReply): Sent {
    // Unless the route says otherwise, no proxy may keep what could be one reader's.
    if (!reply.hasHeader('cache-control')) reply.header('cache-control', 'private, no-cache');
    if (!(value instanceof Page)) return value instanceof Buffer ? value : toJson(value);
    reply.header('etag', value.etag);
    if (!headers['if-none-match']?.includes(value.etag)) return value.bytes;
    reply.code(304);
    return '';
  }
  return (request, reply) => {
    const value = route.handle(request as never);
    return value instanceof Promise
      ? value.then((loaded) => serialise(loaded, request, reply))
      : serialise(value, request, reply);
  };
}

export function mountRoute(server: FastifyInstance, route: Route, services: RouteServices): void {
  const { tokens, node, admission } = services;
  const admit: onRequestHookHandler = (_request, _reply, done) => done(admission.refusalOfAnyWrite());
  const readParams = textReader('path', route.params ?? NOTHING);
  const readQuery = textReader('query', ('query' in route && route.query) || NOTHING);
  let defaults: object | undefined;
  function readNoQuery(): unknown {
    defaults ??= readQuery({}) as object;
    return { ...defaults };
  }
  const readBody = route.method === 'GET' ? undefined : bodyReader(route.body ?? NOTHING);
  const answer: Answer = 'event' in route ? writeHandler(route, services) : directHandler(route);
  const serveAuthenticated = 'event' in route && route.authenticate && authenticatedHandler(route, services);

  function serve(identity: Identity | undefined, raw: FastifyRequest, reply: FastifyReply) {
    checkAllowed(route.allow, identity?.caller);
    const request: RouteRequest = {
      params: readParams(raw.params),
      query: raw.url.includes('?') ? readQuery(raw.query) : readNoQuery(),
      body: readBody?.(raw.body, raw.headers['content-type']),
      caller: identity?.caller,
      claims: identity?.claims ?? NO_CLAIMS,
      headers: raw.headers,
      address: raw.ip,
      node,
      setHeader: (name, value) => void reply.header(name, value),
    };
    return answer(request, reply.type('application/json; charset=utf-8'));
  }

  server.route({
    method: route.method,
    url: route.path,
    schema: describeRoute(route),
    onRequest: 'event' in route && route.group === 'writes' ? [admit] : [],
    handler(raw, reply) {
      if (serveAuthenticated) return serveAuthenticated(raw, reply);
      const identity = identify(raw.headers, tokens);
      return identity instanceof Promise
        ? identity.then((known) => serve(known, raw, reply))
        : serve(identity, raw, reply);
    },
  });
}
