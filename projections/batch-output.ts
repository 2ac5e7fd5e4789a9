import type { Columns, Output, Projection } from '../api/define-projection.ts';
import type { Statement } from '../platform/database/database.ts';
import { DefinitionError } from '../platform/errors.ts';
import { getOrCreate } from '../platform/maps.ts';
import { type ChannelEvent, channelKind, FrameBuilder } from '../store/channels.ts';
import type { AnyView, WantedPage } from '../store/pages.ts';
import type { View } from '../store/view.ts';
import { TableWrites } from './table-writes.ts';

/** What one call of `apply` recorded. */
export class BatchOutput implements Output {
  readonly frames = new FrameBuilder();
  readonly retractions = new Map<string, string[]>();
  readonly warmings: WantedPage[] = [];
  readonly #projection: Projection;
  readonly #tables = new Map<string, TableWrites>();
  readonly #ownStatements: Statement[] = [];

  constructor(projection: Projection) {
    this.#projection = projection;
  }

  upsert(table: string, key: Columns, values: Columns = {}): void {
    this.#table(table).write('upsert', key, values);
  }

  update(table: string, key: Columns, values: Columns): void {
    this.#table(table).write('update', key, values);
  }

  delete(table: string, key: Columns): void {
    this.#table(table).delete(key);
  }

  add(table: string, key: Columns, differences: Record<string, number>): void {
    if (Object.values(differences).some((difference) => difference !== 0))
      this.#table(table).write('add', key, differences);
  }

  sql(text: string, params?: readonly unknown[]): void {
    this.#ownStatements.push({ text, params });
  }

  publish(channel: string, event?: ChannelEvent, kept?: ChannelEvent): void {
    const kind = channelKind(channel);
    if (!this.#projection.channels.includes(kind)) {
      const subject = `Projection "${this.#projection.name}"`;
      throw new DefinitionError(subject, `it publishes on a "${kind}" channel`, `List "${kind}" under "channels".`);
    }
    this.frames.add(channel, event && JSON.stringify(event), undefined, kept && JSON.stringify(kept));
  }

  retract(channel: string, id: string): void {
    getOrCreate(this.retractions, channel, () => []).push(id);
  }

  warm<Key>(view: View<Key, unknown>, key: Key, when: 'always' | 'ifRead' = 'always'): void {
    this.warmings.push({ view: view as AnyView, key, onlyIfRead: when === 'ifRead' });
  }

  statements(): Statement[] {
    const tables = [...this.#tables.keys()].sort();
    return [...tables.flatMap((table) => this.#table(table).statements()), ...this.#ownStatements];
  }

  #table(table: string): TableWrites {
    return getOrCreate(this.#tables, table, () => new TableWrites(table));
  }
}
