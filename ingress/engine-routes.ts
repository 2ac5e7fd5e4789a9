// The routes that every app has: outcomes, and the messages that actors open to callers.
import { Type } from 'typebox';
import type { ActorType } from '../api/actor-type.ts';
import { defineRoute, defineWrite, type Route } from '../api/define-route.ts';
import { Key } from '../platform/schema.ts';
import { problem } from '../protocol/errors.ts';
import { type EventAddress, type Ids, locateEvent } from '../protocol/ids.ts';
import { MAX_KEY_BYTES } from '../protocol/plain-data.ts';
import { OutcomeSchema } from './http/openapi.ts';
import type { FindOutcome } from './writes/find-outcome.ts';

export function outcomeRoute(findOutcome: FindOutcome, ids: Ids): Route {
  return defineRoute({
    path: '/v1/events/:eventId',
    summary: "Read the outcome of one of the caller's writes",
    allow: 'user',
    params: Type.Object({ eventId: Type.String() }),
    response: OutcomeSchema,
    async handle({ params: { eventId }, caller }) {
      if (!ids.isEventOf(eventId, caller.id)) throw problem('not_found', 'This caller sent no such event.');
      const { status, result, error } = await findOutcome(locateEvent(eventId) as EventAddress);
      return { eventId, status, result, error };
    },
  });
}

export function actorRoutes(actors: Iterable<ActorType>): Route[] {
  const params = Type.Object({ key: Key(MAX_KEY_BYTES, "The actor's key.") });
  return [...actors].flatMap((actor) =>
    [...actor.messages].flatMap(([message, { allow, schema, result, summary }]) => {
      if (!allow) return [];
      return defineWrite({
        method: 'POST',
        path: `/v1/actors/${actor.name}/:key/${message}`,
        summary: summary ?? `Send "${message}" to a ${actor.name}`,
        allow: typeof allow === 'function' ? 'user' : allow,
        params,
        body: schema,
        result,
        event({ params: { key }, body, caller }) {
          if (typeof allow === 'function' && allow(caller, key) !== true) {
            throw problem('forbidden', `This caller may not send "${message}" to that ${actor.name}.`);
          }
          return { actor, key, message, payload: body };
        },
      });
    }),
  );
}

/** Explains why no route of `actorRoutes` matched. */
export function closedMessageRoute(actors: ReadonlyMap<string, ActorType>): Route {
  return defineWrite({
    method: 'POST',
    path: '/v1/actors/:type/:key/:message',
    summary: 'Send a message to an actor. Each message that is open to callers has its own entry.',
    allow: 'user',
    params: Type.Object({ type: Type.String(), key: Type.String(), message: Type.String() }),
    body: Type.Unknown(),
    event({ params: { type, message } }) {
      if (!actors.get(type)?.messages.has(message)) throw problem('not_found', 'No such actor takes such a message.');
      throw problem('forbidden', `The message "${message}" is closed to callers. Give it an "allow" to open it.`);
    },
  });
}
