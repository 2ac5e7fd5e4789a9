// How stored values of an older version are read, and the types that hold upgrades to the present shape.

import type { Source } from '../store/entries.ts';
import { NeedsNewerCode, STATE, unpackEntry } from '../store/entries.ts';
import type { Collections, ValueOf } from './actor-context.ts';

/** Turns values of the version before into values of this one. Whatever is left out stays as it is. */
export interface Upgrade {
  state?(old: never): unknown;
  collections?: Record<string, (old: never) => unknown>;
}

export type Upgrades = Record<number, Upgrade>;

type Steps<Given> = keyof Given & number;
/** The highest of these versions. It counts up to 64, and gives up on types that name no version. */
type Highest<Versions, Count extends unknown[] = [], Best = never> = number extends Versions
  ? never
  : Count['length'] extends 64
    ? Best
    : Highest<Versions, [...Count, unknown], Count['length'] extends Versions ? Count['length'] : Best>;
type LastWith<Given, Part> = Highest<{ [Step in Steps<Given>]: Given[Step] extends Part ? Step : never }[Steps<Given>]>;

/** The last upgrade of the state, and of each collection, must give today's type. */
export type EndingIn<Given, State, Kept extends Collections> = {
  [Step in keyof Given]: (Step extends LastWith<Given, { state: unknown }> ? { state(old: never): State } : unknown) & {
    collections?: {
      [Name in keyof Kept]?: Step extends LastWith<Given, { collections: Record<Name, unknown> }>
        ? (old: never) => ValueOf<Kept[Name]>
        : (old: never) => unknown;
    };
  };
};

export function sourceOf(actorType: string, version: number, name: string, upgrades: Upgrades): Source {
  function upgrade(storedVersion: number, stored: unknown): unknown {
    if (storedVersion > version) {
      throw new NeedsNewerCode(`Actor ${actorType} has a value of version ${storedVersion}; this code is ${version}.`);
    }
    let value = stored;
    for (let next = storedVersion + 1; next <= version; next++) {
      const step = name === STATE ? upgrades[next]?.state : upgrades[next]?.collections?.[name];
      if (step) value = step(value as never);
    }
    return value;
  }
  return { actorType, collection: name, upgrade, read: (stored) => upgrade(...unpackEntry(stored)) };
}
