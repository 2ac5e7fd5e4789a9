// Counts a topic's records by key and minute, into a row for each window that has closed.
import { defineConfig, defineConsumer, defineFeature, defineProjection, Type } from 'hubbub';
import { defineWindow } from 'hubbub/windows';

const minutes = defineWindow({
  name: 'minutes',
  schema: Type.Object({ at: Type.Integer() }),
  time: ({ at }) => at,
  sizeMs: 60_000,
  graceMs: 1000,
  initial: () => 0,
  add: (count) => count + 1,
  keep: true,
});

const views = defineConsumer({
  name: 'views',
  topic: process.env.VIEWS_TOPIC,
  from: 'earliest',
  schema: Type.Object({ room: Type.String(), at: Type.Integer() }),
  event: ({ value: { room, at } }) => minutes.to(room, 'add', { at }),
});

const counts = defineProjection({
  name: 'counts',
  tables:
    'create table view_counts (room text collate "C", start bigint, count bigint not null, primary key (room, start))',
  sources: { closed: minutes.collections.closed },
  apply({ closed }, out) {
    for (const { actorKey: room, after } of closed) {
      if (after) out.upsert('view_counts', { room, start: after.start }, { count: after.value });
    }
  },
});

export default defineConfig({
  features: [defineFeature({ name: 'views', actors: [minutes], consumers: [views], projections: [counts] })],
});
