// The actor that equals peers/restate-counter.js.
import { defineActor, defineConfig, defineFeature, Type } from 'hubbub';
import { stages } from './stages.js';

const counter = defineActor({
  name: 'counter',
  state: () => ({ count: 0 }),
  messages: {
    add: {
      allow: 'user',
      schema: Type.Object({ amount: Type.Integer() }),
      handle(context, { amount }) {
        context.state.count += amount;
        context.reply(context.state.count);
      },
    },
  },
});

export default defineConfig({ features: [defineFeature({ name: 'counters', actors: [counter] }), stages] });
