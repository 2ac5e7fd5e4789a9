import { defineRoute, defineWrite, Key, type Route, readSource, Type } from '../../../index.ts';
import { defineCursors, ListOf, listQuery, Nullable, Whole } from '../../common/index.ts';
import { admittedSession, isOwner, noSuchSession, sessionKind } from './access.ts';
import { Claim, MessageText, OpeningContext, Read, type SessionActor } from './actor.ts';
import { findCurrent } from './current.ts';
import { describeLiveSession, describeMessage, LiveSessionShape, MessageShape } from './shapes.ts';

const params = Type.Object({ session: Key(64, "The session's id.") });
const messageCursors = defineCursors('messages', Whole);

function writeRoutes(actor: SessionActor): Route[] {
  const move = (name: string, message: 'askForPerson' | 'giveBack' | 'close', summary: string) =>
    defineWrite({
      method: 'POST',
      path: `/v1/sessions/:session/${name}`,
      summary,
      allow: 'user',
      params,
      event: (request) => actor.to(admittedSession(request), message, {}),
    });

  return [
    defineWrite({
      method: 'POST',
      path: '/v1/sessions',
      summary: 'Open a support session',
      allow: 'user',
      body: Type.Object({
        context: Type.Optional(OpeningContext),
        reuse: Type.Optional(
          Type.Boolean({ description: "Opens none if you have one open. The outcome's result has the id." }),
        ),
      }),
      async event({ node, newId, caller, body: { context = {}, reuse } }) {
        const id = reuse ? (await findCurrent(node, actor, caller.id)).openId : newId(sessionKind(caller.id));
        return actor.to(id, 'open', { context });
      },
    }),
    defineWrite({
      method: 'POST',
      path: '/v1/sessions/:session/messages',
      summary: "Write in a session, as its owner or as an agent. An agent's message claims the session",
      allow: 'user',
      params,
      body: Type.Object({ text: MessageText }),
      event(request) {
        const session = admittedSession(request);
        const written = { id: request.newId('message'), text: request.body.text, isKeyed: request.hasIdempotencyKey };
        return actor.to(session, isOwner(request.node, request.caller, session) ? 'say' : 'answer', written);
      },
    }),
    defineWrite({
      method: 'POST',
      path: '/v1/sessions/:session/claim',
      summary: 'Take a session from the queue or from the bot. One agent wins',
      allow: ['agent'],
      params,
      body: Claim,
      event: (request) => actor.to(request.params.session, 'claim', request.body),
    }),
    defineWrite({
      method: 'POST',
      path: '/v1/sessions/:session/read',
      summary: "Mark a session's messages as read, as its owner or as its agent",
      allow: 'user',
      params,
      body: Read,
      event: (request) => actor.to(admittedSession(request), 'read', request.body),
    }),
    move('handoff', 'askForPerson', 'Ask for a person'),
    move('release', 'giveBack', 'Give a session back to the bot'),
    move('close', 'close', 'Close a session'),
  ];
}

function readRoutes(actor: SessionActor): Route[] {
  return [
    defineRoute({
      path: '/v1/sessions/current',
      summary: 'Read your open session, or else the one that closed last',
      allow: 'user',
      response: Type.Object({ session: Nullable(LiveSessionShape) }),
      async handle({ node, caller }) {
        const { latest } = await findCurrent(node, actor, caller.id);
        return { session: latest ? describeLiveSession(latest.id, latest.session) : null };
      },
    }),
    defineRoute({
      path: '/v1/sessions/:session',
      summary: 'Read a session',
      allow: 'user',
      params,
      response: LiveSessionShape,
      async handle(request) {
        const id = admittedSession(request);
        const session = await request.node.read(actor.state, id);
        if (!session?.owner) throw noSuchSession();
        return describeLiveSession(id, session);
      },
    }),
    defineRoute({
      path: '/v1/sessions/:session/messages',
      summary: "List a session's messages, oldest first",
      allow: 'user',
      params,
      query: Type.Object({
        ...listQuery,
        after: Type.Integer({ minimum: 0, default: 0, description: 'Only messages with a higher sequence.' }),
      }),
      response: ListOf(MessageShape),
      async handle(request) {
        const { node, caller, query } = request;
        const actorKey = admittedSession(request);
        const after = messageCursors.of(actorKey).read(query.cursor) ?? query.after;
        const session = await node.read(actor.state, actorKey);
        // Its owner may ask straight after the 202, before the session is stored.
        if (!session && !isOwner(node, caller, actorKey)) throw noSuchSession();
        const total = session?.messageCount ?? 0;
        const last = Math.min(after + query.limit, total);
        const keys = Array.from({ length: last - after }, (_, index) => ({ actorKey, key: String(after + index + 1) }));
        const messages = keys.length > 0 ? await readSource(node.db, actor.collections.messages, keys) : [];
        return {
          items: messages.flatMap((message, index) => (message ? [describeMessage(after + index + 1, message)] : [])),
          nextCursor: last < total ? messageCursors.of(actorKey).write(last) : null,
        };
      },
    }),
  ];
}

export const sessionRoutes = (actor: SessionActor): Route[] => [...writeRoutes(actor), ...readRoutes(actor)];
