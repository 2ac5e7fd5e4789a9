// Checked by `npm run typecheck`: each line under @ts-expect-error must fail to compile.
import {
  collection,
  defineActor,
  defineEffect,
  defineProjection,
  defineRoute,
  defineWrite,
  Type,
} from '../../index.ts';

const charge = defineEffect({
  run: async (input: { cents: number }, { key }) => ({ receipt: `${key} ${input.cents}` }),
});

export const order = defineActor({
  name: 'order',
  state: () => ({ receipt: '' }),
  collections: { lines: collection<{ quantity: number }>() },
  messages: {
    place: {
      schema: Type.Object({ item: Type.String() }),
      handle(context, { item }) {
        context.send(stock, item, 'reserve', { order: context.key });
        // @ts-expect-error: no such message
        context.send(stock, item, 'reserv', { order: context.key });
        // @ts-expect-error: wrong payload
        context.send(stock, item, 'reserve', { order: 1 });
        context.setTimer('late', context.now, 'reserved', { quantity: 0 });
        // @ts-expect-error: no such message
        context.setTimer('late', context.now, 'reserve', { quantity: 0 });
        // @ts-expect-error: wrong payload
        context.setTimer('late', context.now, 'reserved', {});
      },
    },
    reserved: {
      schema: Type.Object({ quantity: Type.Integer() }),
      handle(context, payload) {
        context.entries.lines.set('a', payload);
        // @ts-expect-error: wrong value
        context.entries.lines.set('a', { quantity: 'one' });
        // @ts-expect-error: no such collection
        context.entries.line.get('a');
        // @ts-expect-error: no such field in the state
        context.state.paid = true;
        // @ts-expect-error: no such field in the payload
        context.reply(payload.item);
        context.start('charge', { cents: 100 }, { hold: true });
        // @ts-expect-error: no such effect
        context.start('refund', { cents: 100 });
        // @ts-expect-error: wrong input
        context.start('charge', { cents: '100' });
      },
    },
  },
  effects: {
    charge: {
      call: charge,
      done(context, result, input) {
        context.state.receipt = result.receipt.repeat(input.cents);
        // @ts-expect-error: no such field in the result
        context.reply(result.cents);
      },
    },
  },
});

// The two actors send to each other, and neither needs an annotation.
export const stock = defineActor({
  name: 'stock',
  messages: {
    reserve: {
      schema: Type.Object({ order: Type.String() }),
      handle(context, payload) {
        context.send(order, payload.order, 'reserved', { quantity: 1 });
        context.send(stock, 'spare', 'reserve', payload);
        // @ts-expect-error: no such message
        context.send(order, payload.order, 'reserve', { quantity: 1 });
        // @ts-expect-error: another message's payload
        context.send(order, payload.order, 'reserved', { item: 'a' });
      },
    },
  },
});

defineWrite({
  method: 'POST',
  path: '/orders/:id',
  summary: '',
  allow: 'user',
  params: Type.Object({ id: Type.String() }),
  body: Type.Object({ item: Type.String() }),
  event({ params, body }) {
    // @ts-expect-error: wrong payload
    order.to(params.id, 'reserved', body);
    return order.to(params.id, 'place', body);
  },
});

defineRoute({
  path: '/receipt',
  summary: '',
  allow: 'anyone',
  response: Type.Object({ receipt: Type.Optional(Type.String()) }),
  async handle({ node, caller }) {
    // @ts-expect-error: anyone may call, so there may be no caller
    return { receipt: (await node.read(order.state, caller.id))?.receipt };
  },
});

defineProjection({
  name: 'lines',
  tables: '',
  sources: { lines: order.collections.lines },
  apply({ lines }, out) {
    for (const { key, after } of lines) {
      out.add('lines', { key }, { quantity: after?.quantity ?? 0 });
      // @ts-expect-error: no such field in the entry
      out.add('lines', { key }, { price: after?.price });
    }
  },
});

const today = { name: 'purse', state: () => ({ balance: 0 }), collections: { coins: collection<{ cents: number }>() } };

defineActor({
  ...today,
  version: 4,
  upgrades: {
    2: { state: (old: { total: number }) => ({ sum: old.total }), collections: { coins: (text: string) => +text } },
    3: { state: (old: { sum: number }) => ({ balance: old.sum }) },
    4: { collections: { coins: (cents: number) => ({ cents }) } },
  },
  messages: {},
});

defineActor({
  ...today,
  version: 3,
  upgrades: {
    // @ts-expect-error: the state's last upgrade misspells a field
    2: { state: (old: { total: number }) => ({ balanse: old.total }) },
    // @ts-expect-error: the collection's last upgrade misspells a field
    3: { collections: { coins: (cents: number) => ({ cent: cents }) } },
  },
  messages: {},
});
