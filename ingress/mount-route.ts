import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Type } from 'typebox';
import { serialiserOf } from '../platform/schema.ts';
import { Page } from '../platform/view.ts';
import { type AcceptServices, writeHandler } from './accept.ts';
import { checkAllowed, identify } from './access.ts';
import type { DirectRoute, Route, RouteRequest } from './define-route.ts';
import { bodyReader, textReader } from './input.ts';
import type { NodeServices } from './node-services.ts';
import { describeRoute } from './openapi.ts';
import type { Identity, Tokens } from './tokens.ts';

const NOTHING = Type.Object({});
const NO_CLAIMS = Object.freeze({});

export interface RouteServices extends AcceptServices {
  tokens: Tokens;
  node: NodeServices;
}

class CheckedRequest implements RouteRequest {
  params: unknown;
  query: unknown;
  body: unknown;
  readonly caller: RouteRequest['caller'];
  readonly claims: RouteRequest['claims'];
  readonly headers: RouteRequest['headers'];
  readonly node: NodeServices;
  readonly setHeader: RouteRequest['setHeader'];
  readonly #raw: FastifyRequest;

  constructor(raw: FastifyRequest, reply: FastifyReply, identity: Identity | undefined, node: NodeServices) {
    this.caller = identity?.caller;
    this.claims = identity?.claims ?? NO_CLAIMS;
    this.headers = raw.headers;
    this.node = node;
    this.setHeader = (name, value) => void reply.header(name, value);
    this.#raw = raw;
  }

  // Few routes ask, and behind a proxy it takes parsing.
  get address(): string {
    return this.#raw.ip;
  }
}

type Sent = Buffer | string;
type Answer = (request: RouteRequest, reply: FastifyReply) => Sent | Promise<Sent>;

function serialise(
  value: unknown,
  toJson: (value: unknown) => string,
  { headers }: RouteRequest,
  reply: FastifyReply,
): Sent {
  // Unless the route says otherwise, no proxy may keep what could be one reader's.
  if (!reply.hasHeader('cache-control')) reply.header('cache-control', 'private, no-cache');
  if (!(value instanceof Page)) return toJson(value);
  reply.header('etag', value.etag);
  if (!headers['if-none-match']?.includes(value.etag)) return value.bytes;
  reply.code(304);
  return '';
}

// A cached page is answered without a single promise.
function directHandler(route: DirectRoute): Answer {
  const toJson = serialiserOf(route.response);
  return (request, reply) => {
    const value = route.handle(request as never);
    return value instanceof Promise
      ? value.then((loaded) => serialise(loaded, toJson, request, reply))
      : serialise(value, toJson, request, reply);
  };
}

export function mountRoute(server: FastifyInstance, route: Route, services: RouteServices): void {
  const { tokens, node } = services;
  const readParams = textReader('path', route.params ?? NOTHING);
  const readQuery = textReader('query', ('query' in route && route.query) || NOTHING);
  let defaults: object | undefined;
  function readNoQuery(): unknown {
    defaults ??= readQuery({}) as object;
    return { ...defaults };
  }
  const readBody = route.method === 'GET' ? undefined : bodyReader(route.body ?? NOTHING);
  const answer: Answer = 'event' in route ? writeHandler(route, services) : directHandler(route);

  function serve(identity: Identity | undefined, raw: FastifyRequest, reply: FastifyReply) {
    checkAllowed(route.allow, identity?.caller);
    const request = new CheckedRequest(raw, reply, identity, node);
    request.params = readParams(raw.params);
    request.query = raw.url.includes('?') ? readQuery(raw.query) : readNoQuery();
    request.body = readBody?.(raw.body, request.headers['content-type']);
    return answer(request, reply.type('application/json; charset=utf-8'));
  }

  server.route({
    method: route.method,
    url: route.path,
    schema: describeRoute(route),
    handler(raw, reply) {
      const identity = identify(raw.headers, tokens);
      return identity instanceof Promise
        ? identity.then((known) => serve(known, raw, reply))
        : serve(identity, raw, reply);
    },
  });
}
