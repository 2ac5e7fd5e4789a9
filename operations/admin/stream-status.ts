// How far behind the consumers and sinks are.

import { type Static, Type } from 'typebox';
import type { App } from '../../api/app.ts';
import type { Sql } from '../../platform/database/database.ts';
import { countSinkEvents } from '../../store/sink-events.ts';
import { loadConsumerProgress, loadProblems } from '../../store/streams.ts';

const orNull = (description: string) => Type.Union([Type.Number(), Type.Null()], { description });

export const StreamSchema = Type.Object({
  kind: Type.Enum(['consumer', 'sink']),
  name: Type.String(),
  topic: Type.String(),
  lagRecords: orNull('Records not yet read, or events not yet sent. Null until a consumer has reached its topic.'),
  lagSeconds: orNull('How far behind the clock it is. This also grows while Kafka cannot be reached.'),
  error: Type.Union([Type.String(), Type.Null()]),
});
export type StreamStatus = Static<typeof StreamSchema>;

export async function loadStreamStatuses(sql: Sql, { consumers, config }: App, now: number): Promise<StreamStatus[]> {
  if (consumers.size + config.sinks.length === 0) return [];
  const [problems, progress, waiting] = [
    await loadProblems(sql),
    await loadConsumerProgress(sql),
    await countSinkEvents(sql),
  ];
  const describe = (kind: StreamStatus['kind'], { name, topic }: { name: string; topic: string }, since?: number) => ({
    ...{ kind, name, topic },
    lagSeconds: since ? Math.max(0, now - since) / 1000 : null,
    error: problems.get(`${kind}/${name}`) ?? null,
  });
  return [
    ...[...consumers.values()].map((consumer) => {
      const { lagRecords = null, reachedAt } = progress.get(consumer.name) ?? {};
      return { ...describe('consumer', consumer, reachedAt), lagRecords };
    }),
    ...config.sinks.map((sink) => {
      const { count = 0, oldestAt = now } = waiting.get(sink.name) ?? {};
      return { ...describe('sink', sink, oldestAt), lagRecords: count };
    }),
  ];
}
