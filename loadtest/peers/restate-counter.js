// A virtual object that counts, which is Restate's form of an actor.
import { createServer } from 'node:http2';

// The SDK needs it, and Node 20 lacks it.
Promise.withResolvers ??= () => {
  const ends = {};
  ends.promise = new Promise((resolve, reject) => Object.assign(ends, { resolve, reject }));
  return ends;
};
const restate = await import('@restatedev/restate-sdk');

const counter = restate.object({
  name: 'counter',
  handlers: {
    async add(context, { amount }) {
      const count = ((await context.get('count')) ?? 0) + amount;
      context.set('count', count);
      return count;
    },
  },
});

const server = createServer(restate.createEndpointHandler({ services: [counter] }));
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
