// Checked by tsc and never run.
import { defineIntent } from '../../features/index.ts';
import { defineConfig, Type } from '../../index.ts';

// @ts-expect-error: the key is typed
defineConfig({ support: { idleMs: 'soon' } });

defineIntent({
  slots: {
    day: { date: 'past', prompt: 'When?', check: ({ from, to }) => from === to },
    order: { pattern: /\d+/, prompt: 'Which?', check: (order) => order.length === 4 },
  },
  lookups: {
    own: { run: async ({ slots }) => ({ since: slots.day.from }) },
    remote: { url: 'https://shop.example', schema: Type.Object({ count: Type.Number() }) },
  },
  reply({ results, slots }) {
    // @ts-expect-error: no such slot
    void slots.other;
    // @ts-expect-error: no such field
    void results.own.until;
    return results.own.since + results.remote.count.toFixed() + slots.order.trim();
  },
});

defineIntent({ slots: { note: { freeText: true, prompt: 'What?' } }, action: async ({ slots }) => slots.note.trim() });
