import type { ProjectionReport, Status } from '../../operations/admin/schemas.ts';
import { callAdmin } from '../admin-client.ts';
import { fields, type OutputOptions, print, table } from '../terminal.ts';

export function describeFill({ purpose, scannedEntries, estimatedEntries }: NonNullable<ProjectionReport['fill']>) {
  return `${purpose}: ${scannedEntries} of about ${estimatedEntries} entries`;
}

function describeProjection({ error, fill, isAbandoned, verification }: ProjectionReport): string {
  const notes = [
    fill && describeFill(fill),
    isAbandoned && 'abandoned',
    verification?.drift.length && 'has drift',
    error,
  ];
  return notes.filter(Boolean).join('; ') || 'ok';
}

const streamTable = (streams: Status['streams']) =>
  table(
    ['STREAM', 'TOPIC', 'BEHIND', 'LAG (S)', 'STATE'],
    streams.map((row) => [`${row.kind} ${row.name}`, row.topic, row.lagRecords, row.lagSeconds, row.error ?? 'ok']),
  );

export async function status(options: OutputOptions): Promise<void> {
  const answer = await callAdmin<Status>('status');
  const { nodes, partitions, projections, streams, counts } = answer;
  print(answer, options, () => [
    ...table(
      ['NODE', 'RELEASE', 'ROLES'],
      nodes.map(({ name, release, roles }) => [name, release, roles.join(', ')]),
    ),
    '',
    ...table(
      ['PARTITION', 'OFFSET', 'BACKLOG', 'LAG (S)', 'MAIL', 'OWNER'],
      partitions.map((row) => [row.partition, row.nextOffset, row.backlog, row.lagSeconds, row.mail, row.owner]),
    ),
    '',
    ...table(
      ['PROJECTION', 'VERSION', 'BEHIND', 'LAG (S)', 'REBUILT', 'VERIFIED', 'STATE'],
      projections.map((row) => [
        row.name,
        row.liveVersion,
        row.lagChanges,
        row.lagSeconds,
        row.rebuiltAt,
        row.verification?.at,
        describeProjection(row),
      ]),
    ),
    '',
    ...(streams.length > 0 ? [...streamTable(streams), ''] : []),
    ...fields({
      timers: counts.timers,
      effects: counts.effects,
      parked: counts.parked,
      'dead letters': counts.deadLetters,
    }),
  ]);
}
