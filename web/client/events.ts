// What the shipped channels carry.
import type { ChannelEvent } from './channels.ts';
import type { Calls } from './routes.ts';

export type Session = Calls['GET /v1/sessions/:session']['response'];
export type ChatMessage = Calls['GET /v1/sessions/:session/messages']['response']['items'][number];

export type SessionEvent =
  | ({ kind: 'chat.message' | 'chat.reply' } & ChatMessage)
  | ({ kind: 'chat.status' } & Pick<Session, 'status' | 'agent' | 'handoff'>);

export type QueueEvent = { kind: 'chat.queue'; session: Session };

/** A later version may add kinds, so ignore those that you do not know. */
export type EventOf<Channel extends string> = Channel extends `session:${string}`
  ? SessionEvent
  : Channel extends 'support:queue'
    ? QueueEvent
    : ChannelEvent & Record<string, unknown>;
