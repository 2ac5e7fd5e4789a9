import { defineConsumer, Key, Type } from 'hubbub';
import { defineWindow } from 'hubbub/windows';

/** A view counts in the minute of its record's timestamp. */
export const viewsPerMinute = defineWindow({
  name: 'views',
  schema: Type.Object({}),
  sizeMs: 60_000,
  graceMs: 10_000,
  initial: () => 0,
  add: (count) => count + 1,
  keep: true,
  closed(context, { start, value }) {
    context.publish(`room:${context.key}`, { kind: 'views.counted', start, count: value });
  },
});

/** The player's topic is keyed by viewer, so each room's views are spread over all its partitions. */
export const playerViews = defineConsumer({
  name: 'player-views',
  topic: process.env.VIEWS_TOPIC ?? 'player.views',
  from: 'earliest',
  schema: Type.Object({ room: Key(100) }),
  event: ({ value }) => viewsPerMinute.to(value.room, 'add', {}),
});
