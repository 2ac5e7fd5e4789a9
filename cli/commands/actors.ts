import type { ActorReport, EntryReport, List } from '../../operations/admin/schemas.ts';
import { adminPath, callAdmin } from '../admin-client.ts';
import { fields, moreLine, type OutputOptions, print, table } from '../terminal.ts';

export interface PageOptions extends OutputOptions {
  limit?: number;
  cursor?: string;
}

export async function actors(type: string, { limit, cursor, json }: PageOptions): Promise<void> {
  const list = await callAdmin<List<{ key: string }>>(adminPath(['actors', type], { limit, cursor }));
  print(list, { json }, () => ['KEY', ...list.items.map(({ key }) => key), ...moreLine(list.nextCursor)]);
}

function section<Item>(
  title: string,
  { count, first }: { count: number; first: Item[] },
  headings: string[],
  row: (item: Item) => unknown[],
) {
  return count === 0 ? [] : ['', `${title}: ${count}`, ...table(headings, first.map(row))];
}

function describeActor({ type, key, partition, version, state, holds, isDeleting, ...waiting }: ActorReport) {
  return [
    ...fields({
      type,
      key,
      partition,
      version,
      state,
      'held by': holds.join(', ') || null,
      deleting: isDeleting || null,
    }),
    ...section('Timers', waiting.timers, ['NAME', 'DUE', 'MESSAGE', 'PAYLOAD'], ({ name, dueAt, delivery }) => [
      name,
      dueAt,
      delivery?.message,
      delivery?.payload,
    ]),
    ...section(
      'Effects',
      waiting.effects,
      ['ID', 'EFFECT', 'DUE', 'FAILURES', 'INPUT'],
      ({ dueAt, failures, delivery }) => [delivery.id, delivery.message, dueAt, failures, delivery.payload],
    ),
    ...section('Parked messages', waiting.parked, ['ID', 'MESSAGE', 'ACCEPTED', 'PAYLOAD'], ({ delivery }) => [
      delivery.id,
      delivery.message,
      delivery.acceptedAt,
      delivery.payload,
    ]),
  ];
}

export async function actor(
  type: string,
  key: string,
  options: PageOptions & { entries?: boolean; collection?: string },
) {
  const { entries, collection, limit, cursor } = options;
  if (!entries && !collection && !cursor && !limit) {
    const report = await callAdmin<ActorReport>(adminPath(['actors', type, key]));
    return print(report, options, () => describeActor(report));
  }
  const list = await callAdmin<List<EntryReport>>(
    adminPath(['actors', type, key, 'entries'], { collection, limit, cursor }),
  );
  const rows = list.items.map((entry) => [entry.collection, entry.key, entry.version, JSON.stringify(entry.value)]);
  print(list, options, () => [...table(['COLLECTION', 'KEY', 'VERSION', 'VALUE'], rows), ...moreLine(list.nextCursor)]);
}
