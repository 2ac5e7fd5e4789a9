// How a feature says what it keeps about a user, for that user's export and erasure.

import { DefinitionError } from '../platform/errors.ts';
import type { Source } from '../store/entries.ts';
import { STATE } from '../store/entries.ts';
import type { ActorContext, Collections, Schemas } from './actor-context.ts';
import type { Actor } from './define-actor.ts';

export interface UserEntry<Value = unknown> {
  actorKey: string;
  /** Empty for an actor's state. */
  key: string;
  value: Value;
}

export interface UserEntriesDefinition<Context, Value> {
  /**
   * Whether the entry still holds something about the user. It is asked only about entries that have the user's id in
   * their actor's key or their own, or as a whole string in their value.
   */
  match(entry: UserEntry<Value>, userId: string): boolean;
  /** The id is kept only as a hash, so `match` is asked about every entry, which is slower. */
  isHashed?: boolean;
  /** What the user's export shows of it: the whole value by default, and nothing for undefined. */
  show?(entry: UserEntry<Value>, userId: string): unknown;
  /** A turn of the entry's actor, after which `match` must be false. By default it deletes the entry. */
  erase?(context: Context, entry: UserEntry<Value>, userId: string): void;
}

export interface UserData extends Required<UserEntriesDefinition<ActorContext, unknown>> {
  source: Source;
  /** The whole actor is the user's. */
  ownsActor: boolean;
}

/** Entries about a user, in the state or in one collection of an actor that is not theirs. */
export function userEntries<State, Kept extends Collections, Messages extends Schemas, Value>(
  actor: Actor<State, Kept, Messages>,
  source: Source<Value>,
  definition: UserEntriesDefinition<ActorContext<State, Kept, Messages>, NoInfer<Value>>,
): UserData {
  const subject = `The user data of "${actor.name}"`;
  if (source?.actorType !== actor.name) {
    throw new DefinitionError(subject, 'its source is not of that actor', 'Use actor.state or actor.collections.NAME.');
  }
  if (source.collection === STATE && !definition.erase) {
    throw new DefinitionError(subject, 'a state cannot be deleted by itself', 'Add erase, or use userActor.');
  }
  const defaults: Omit<UserData, 'match'> = {
    source,
    ownsActor: false,
    isHashed: false,
    show: ({ value }) => value,
    erase: ({ entries }, { key }) => entries[source.collection]?.delete(key),
  };
  return { ...defaults, ...definition } as UserData;
}

/** An actor that is wholly one user's: all of it is exported, and all deleted. By default its key is their id. */
export function userActor<State, Kept extends Collections, Messages extends Schemas>(
  actor: Actor<State, Kept, Messages>,
  ownerOf: (state: State, key: string) => string | undefined = (_, key) => key,
): UserData {
  const entries = userEntries(actor, actor.state, {
    match: ({ actorKey, value }, userId) => ownerOf(value, actorKey) === userId,
    erase: (context) => context.destroy(),
  });
  return { ...entries, ownsActor: true };
}
