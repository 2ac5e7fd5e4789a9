import type { IncomingHttpHeaders } from 'node:http';
import type { Static, TObject, TSchema } from 'typebox';
import { checkKeys, DefinitionError } from '../platform/errors.ts';
import type { RouteGroup } from '../platform/settings/environment.ts';
import { type Caller, ROLES, type Role } from '../protocol/envelope.ts';
import type { ChannelEvent } from '../store/channels.ts';
import type { Page } from '../store/view.ts';
import type { Addressed } from './actor-type.ts';
import type { NodeServices } from './node-services.ts';

/** Anyone, any signed-in user, or a holder of one of these roles. `admin` stands for no other role. */
export type Allow = 'anyone' | 'user' | readonly Role[];
type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
type Nothing = TObject<Record<never, never>>;
type Awaitable<Value> = Value | Promise<Value>;

export interface RouteRequest<Params = unknown, Query = unknown, Body = unknown, Who = Caller | undefined> {
  params: Params;
  query: Query;
  body: Body;
  caller: Who;
  /** All of the token's claims. */
  claims: Readonly<Record<string, unknown>>;
  headers: IncomingHttpHeaders;
  /** The client's IP address. X-Forwarded-For counts only when it comes from one of `trustedProxies`. */
  address: string;
  node: NodeServices;
  setHeader(name: string, value: string): void;
}

export interface WriteRequest<Params = unknown, Body = unknown> extends RouteRequest<Params, unknown, Body, Caller> {
  /** The same for each retry under one Idempotency-Key. It is not the event id that the caller gets. */
  envelopeId: string;
  hasIdempotencyKey: boolean;
  /** The id of the thing that this write creates. It is the same for a retry, and the 202 carries it. */
  newId(kind: string, parentId?: string): string;
}

interface RouteShape<Params, Body> {
  /** Such as `/v1/polls/:poll`. */
  path: string;
  summary: string;
  /** Its name in a generated client. By default it is made from the method and the path. */
  operationId?: string;
  params?: Params;
  /** Unknown properties are refused, unless the schema sets additionalProperties. */
  body?: Body;
}

export interface RouteDefinition<
  Params extends TObject,
  Query extends TObject,
  Body extends TSchema,
  Response extends TSchema,
  Who extends Allow,
> extends RouteShape<Params, Body> {
  method?: Method;
  allow: Who;
  /** Which nodes serve it, by HUBBUB_ROUTES. `reads` by default. */
  group?: RouteGroup;
  query?: Query;
  /** Fields of the answer that it does not list are left out. A Page is sent as its view loaded it. */
  response: Response;
  handle(
    request: RouteRequest<
      Static<Params>,
      Static<Query>,
      Static<Body>,
      Who extends 'anyone' ? Caller | undefined : Caller
    >,
  ): Awaitable<NoInfer<Static<Response>> | Page>;
}

export interface UnknownRequest<Params> extends Pick<RouteRequest<Params>, 'params' | 'headers' | 'address' | 'node'> {
  /** As it was sent, in any content type. */
  rawBody: Buffer;
}

export interface Authenticated {
  caller: Omit<Caller, 'roles'> & Partial<Pick<Caller, 'roles'>>;
  /** The provider's own id. Requests to one path under it are one event, whatever their bodies. */
  idempotencyKey?: string;
  /** What the route's schema checks. By default, the raw body as JSON. */
  body?: unknown;
}

export interface WriteDefinition<Params extends TObject, Body extends TSchema> extends RouteShape<Params, Body> {
  method: Exclude<Method, 'GET'>;
  /** A route has either this or `authenticate`. */
  allow?: Exclude<Allow, 'anyone'>;
  /** Finds the caller without a token, such as by a signature. Nothing, or an error, means 401. */
  authenticate?(request: UnknownRequest<Static<Params>>): Awaitable<Authenticated | undefined>;
  group?: RouteGroup;
  /** Describes, in /openapi.json, what the event's handler replies. */
  result?: TSchema;
  /** Gives the event to accept, made by `actor.to(…)`, or throws a Problem. */
  event(request: WriteRequest<Static<Params>, Static<Body>>): Awaitable<Addressed>;
}

export type DirectRoute = RouteDefinition<TObject, TObject, TSchema, TSchema, Allow> & {
  method: Method;
  group: RouteGroup;
};
export type WriteRoute = Omit<WriteDefinition<TObject, TSchema>, 'allow'> & { allow: Allow; group: RouteGroup };
export type Route = DirectRoute | WriteRoute;

function checkRoute(definition: { path: string; allow: Allow }, words: string[], keys: string): void {
  const { path, allow } = definition;
  const subject = `Route "${path}"`;
  checkKeys(subject, definition, `method path summary operationId allow group params body ${keys}`);
  if (Array.isArray(allow) ? allow.every((role) => ROLES.includes(role)) : words.includes(allow as string)) return;
  const remedy = `Use '${words.join("', '")}' or a list of ${ROLES.join(', ')}.`;
  throw new DefinitionError(subject, `it allows ${JSON.stringify(allow)}`, remedy);
}

/** A route that answers by itself, without an event. */
export function defineRoute<
  Response extends TSchema,
  const Who extends Allow,
  Params extends TObject = Nothing,
  Query extends TObject = Nothing,
  Body extends TSchema = Nothing,
>(definition: RouteDefinition<Params, Query, Body, Response, Who>): Route {
  checkRoute(definition, ['anyone', 'user'], 'query response handle');
  return { method: 'GET', group: 'reads', ...definition } as unknown as Route;
}

/** A route that appends one event and answers 202. It honours Idempotency-Key, Prefer and traceparent. */
export function defineWrite<Params extends TObject = Nothing, Body extends TSchema = Nothing>(
  definition: WriteDefinition<Params, Body>,
): Route {
  const { authenticate, path } = definition;
  if (authenticate !== undefined && (definition.allow !== undefined || typeof authenticate !== 'function')) {
    const fault = definition.allow ? 'it has both allow and authenticate' : 'authenticate is not a function';
    throw new DefinitionError(
      `Route "${path}"`,
      fault,
      'Give it allow for tokens, or a function that finds the caller.',
    );
  }
  const route = {
    group: 'writes',
    ...definition,
    allow: authenticate ? 'anyone' : (definition.allow as Allow),
  } as const;
  checkRoute(route, [authenticate ? 'anyone' : 'user'], 'authenticate result event');
  return route as unknown as Route;
}

export interface PendingEvent extends Addressed {
  /** Checks put here what the handler should know. It reads them as `context.rules`. */
  rules: Record<string, unknown>;
}

/**
 * Runs before every write is accepted, in the order of the features. It refuses by throwing a Problem. One that charges
 * something gives a function which undoes that, and which is called if the write is not accepted after all.
 */
// biome-ignore lint/suspicious/noConfusingVoidType: a check that returns nothing must be allowed
export type Check = (event: PendingEvent, request: WriteRequest) => Awaitable<void | (() => unknown)>;

/** Says who may subscribe to the channels named `kind:key`. A kind without a rule is closed. */
export interface ChannelRule {
  kind: string;
  allow(request: Pick<RouteRequest, 'caller' | 'claims' | 'node'> & { key: string }): Awaitable<boolean>;
  /** The key is a user's id, so the channel goes when that user is erased. */
  isPerUser?: boolean;
  /** Frames that come sooner than this after the last one are merged. */
  mergeMs?: number;
  /** Before an event of one of these kinds is pushed, `allow` is asked again for every subscriber. */
  recheckOn?: readonly string[];
  /** Makes events whole again when they are read from history, if that keeps less. Undefined means a reload. */
  restore?(events: ChannelEvent[], about: { key: string; node: NodeServices }): Awaitable<ChannelEvent[] | undefined>;
}
