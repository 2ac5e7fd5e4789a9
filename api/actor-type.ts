// What all three roles know of an actor, with its own types erased. define-actor.ts makes these.
import type { TSchema } from 'typebox';
import type { SchemaCheck } from '../platform/schema.ts';
import type { Caller, Role } from '../protocol/envelope.ts';

/** Any signed-in user, a holder of one of these roles, or whoever the function accepts for that actor key. */
export type Senders = 'user' | readonly Role[] | ((caller: Caller, actorKey: string) => boolean);

export interface MessageType {
  schema: TSchema;
  check: SchemaCheck;
  /** Of what the handler must reply. */
  result?: TSchema;
  checkResult?: SchemaCheck;
  allow?: Senders;
  summary?: string;
  interrupt: boolean;
}

export interface ActorType {
  readonly name: string;
  readonly version: number;
  readonly messages: ReadonlyMap<string, MessageType>;
}

/** A message and the actor that it is for. */
export interface Addressed {
  actor: ActorType;
  key: string;
  message: string;
  payload: unknown;
}
