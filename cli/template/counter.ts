import { defineActor, defineFeature, Type } from 'hubbub';

// There is one counter for each key, and each handles one message at a time.
export const counter = defineActor({
  name: 'counter',
  state: () => ({ total: 0 }),
  messages: {
    add: {
      // Any signed-in user may POST /v1/actors/counter/{key}/add.
      allow: 'user',
      schema: Type.Object({ amount: Type.Integer({ minimum: -1000, maximum: 1000 }) }),
      handle(context, { amount }) {
        const total = context.state.total + amount;
        if (total < 0) context.reject('below_zero', 'A counter cannot go below zero.');
        context.state.total = total;
        context.publish(`counter:${context.key}`, { kind: 'counter.changed', total });
        context.reply({ total });
      },
    },
  },
});

export const counters = defineFeature({
  name: 'counters',
  actors: [counter],
  // Any signed-in user may subscribe to counter:{key} on /v1/ws.
  channels: [{ kind: 'counter', allow: ({ caller }) => caller !== undefined }],
  example: { path: '/v1/actors/counter/demo/add', body: { amount: 1 } },
});
