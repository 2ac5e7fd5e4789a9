// The engine's own messages for erasing a user. No envelope can name one that starts with $, so none can be forged.

import { Type } from 'typebox';
import type { ActorContext } from '../../api/actor-context.ts';
import type { MessageType } from '../../api/actor-type.ts';
import { defineActor, type Handler, type RunnableActor } from '../../api/define-actor.ts';
import type { UserData } from '../../api/define-user-data.ts';
import { STATE } from '../../store/entries.ts';
import { MARK_ACTOR } from '../../store/marks.ts';

/** Runs the features' `erase` on one entry. */
export const ERASE = '$erase';
/** Takes the place of a parked event or an effect's result, so that the actor's counts and holds end as usual. */
export const ERASED = '$erased';

export interface ErasePayload {
  userId: string;
  collection: string;
  key: string;
}

/** Once its message has an outcome, so has everything before it in that partition's log. */
export const barrier = defineActor({
  name: MARK_ACTOR,
  messages: { pass: { schema: Type.Object({}), handle() {} } },
});

/** Tells webhooks and sinks that the user of its key has been erased. */
export const herald = defineActor({
  name: 'hubbub-herald',
  messages: {
    tell: {
      schema: Type.Object({}),
      handle: (context) => context.emit(`user:${context.key}`, { kind: 'user.erased', userId: context.key }),
    },
  },
});

function eraseEntry(rules: readonly UserData[], context: ActorContext, { userId, collection, key }: ErasePayload) {
  for (const { match, erase } of rules.filter(({ source }) => source.collection === collection)) {
    // It may have changed since the scan, or by the rule before.
    const value = collection === STATE ? context.state : context.entries[collection]?.get(key);
    const entry = { actorKey: context.key, key, value };
    if (value !== undefined && match(entry, userId)) erase(context, entry, userId);
  }
}

function erasable(actor: RunnableActor, rules: readonly UserData[]): RunnableActor {
  const type: MessageType = { schema: Type.Unknown(), check: () => undefined, interrupt: true };
  return {
    ...actor,
    messages: new Map(actor.messages).set(ERASE, type).set(ERASED, type),
    handlers: new Map<string, Handler>(actor.handlers)
      .set(ERASE, (context, payload) => eraseEntry(rules, context, payload as ErasePayload))
      .set(ERASED, (context) => context.reject('erased', 'Its user was erased before it ran.')),
    effects: new Map(actor.effects).set(ERASED, {} as never),
  };
}

/** The actors as the processor runs them. */
export function withErasure(actors: Iterable<RunnableActor>, rules: readonly UserData[]): Map<string, RunnableActor> {
  const rulesOf = (type: string) => rules.filter(({ source }) => source.actorType === type);
  return new Map([...actors, barrier, herald].map((actor) => [actor.name, erasable(actor, rulesOf(actor.name))]));
}
