import { isAsyncFunction } from 'node:util/types';
import { checkName, DefinitionError } from '../platform/errors.ts';
import type { ChannelEvent } from '../store/channels.ts';
import type { Source } from '../store/entries.ts';
import type { View } from '../store/view.ts';

/** An entry as it was and as it is. Within one call of `apply`, each entry comes once. */
export interface Change<Value> {
  actorKey: string;
  /** Empty for an actor's state. */
  key: string;
  before: Value | undefined;
  after: Value | undefined;
}

/** Column names and their values. Objects and arrays go into json or array columns; Dates into timestamps. */
export type Columns = Record<string, unknown>;

/** Records writes, which commit together with the projection's position. `key` is the table's primary key. */
export interface Output {
  upsert(table: string, key: Columns, values?: Columns): void;
  /** Changes some columns of a row that exists. */
  update(table: string, key: Columns, values: Columns): void;
  delete(table: string, key: Columns): void;
  /** Adds to a row of counters, whose columns default to 0. A row that reaches all zeros is removed. */
  add(table: string, key: Columns, differences: Record<string, number>): void;
  /** Runs after the writes above. It must give the same rows however the changes are cut into batches. */
  sql(text: string, params?: readonly unknown[]): void;
  /** Raises the channel's version, which drops its cached pages, and pushes the event if there is one. */
  publish(
    channel: string,
    event?: ChannelEvent,
    /** What history holds in the event's place, for the `restore` of the channel's rule. */
    kept?: ChannelEvent,
  ): void;
  /** Takes the earlier events that have this `id` out of the channel's history, so that no resume replays them. */
  retract(channel: string, id: string): void;
  /** In a cluster, puts the page into Redis after the commit: always, or only if it was read in the last minute. */
  warm<Key>(view: View<Key, unknown>, key: Key, when?: 'always' | 'ifRead'): void;
}

export interface ProjectionDefinition<Sources extends Record<string, Source>> {
  name: string;
  /** Raise it when `tables` or the meaning of a row changes, and the projection rebuilds itself. It starts at 1. */
  version?: number;
  /** SQL that creates its tables and indexes, with unqualified names. No other projection may write to them. */
  tables: string;
  sources: Sources;
  /** The kinds of channel that it publishes on: `target` for `target:…`. */
  channels?: readonly string[];
  /** Synchronous and pure. A rebuild passes the current state as changes that have no `before`. */
  apply(
    changes: { [Name in keyof Sources]: Sources[Name] extends Source<infer Value> ? Change<Value>[] : never },
    out: Output,
  ): void;
}

export type Projection = Required<ProjectionDefinition<Record<string, Source>>>;

export function defineProjection<Sources extends Record<string, Source>>(
  definition: ProjectionDefinition<Sources>,
): Projection {
  const { name, version = 1, channels = [], sources } = definition;
  const subject = `Projection "${name}"`;
  checkName(subject, name);
  for (const kind of channels) checkName(subject, kind);
  if (!Number.isSafeInteger(version) || version < 1) {
    throw new DefinitionError(subject, `its version is ${version}`, 'Use a whole number from 1 up.');
  }
  if (isAsyncFunction(definition.apply)) {
    throw new DefinitionError(subject, 'apply is async', 'Make it synchronous, and use out.sql for other statements.');
  }
  for (const [alias, source] of Object.entries(sources)) {
    if (source?.actorType) continue;
    throw new DefinitionError(subject, `"${alias}" is not a source`, 'Use actor.state or actor.collections.NAME.');
  }
  return { ...definition, version, channels } as Projection;
}
