import { collection, defineActor, defineFeature, defineProjection, defineRoute, problem, Type } from 'hubbub';
import { charge } from './payments.ts';

/** `unconfirmed` means that the payment service never answered, so the buyer may or may not have paid. */
interface Order {
  status: 'paying' | 'paid' | 'declined' | 'unconfirmed';
  receipt?: string;
}

// One actor owns an item's stock and handles one message at a time, so two buyers cannot get the same unit.
export const sale = defineActor({
  name: 'sale',
  state: () => ({ priceCents: 0, left: 0 }),
  collections: { orders: collection<Order>() },
  messages: {
    open: {
      allow: ['admin'],
      schema: Type.Object({ quantity: Type.Integer({ minimum: 1 }), priceCents: Type.Integer({ minimum: 1 }) }),
      handle(context, { quantity, priceCents }) {
        if (context.state.priceCents > 0) context.reject('already_open', 'The sale is already open.');
        context.state = { priceCents, left: quantity };
      },
    },
    buy: {
      allow: 'user',
      schema: Type.Object({ card: Type.String({ minLength: 1, maxLength: 100 }) }),
      handle(context, { card }) {
        const { state, entries, caller } = context;
        const earlier = entries.orders.get(caller.id);
        if (earlier && earlier.status !== 'declined') context.reject('one_each', 'Each buyer may have one.');
        if (state.left === 0) context.reject('sold_out', 'There are none left.');
        // The unit, the order and the call commit together. With no hold, the next buyer does not wait for the call.
        state.left--;
        entries.orders.set(caller.id, { status: 'paying' });
        context.start('charge', { buyer: caller.id, card, cents: state.priceCents });
      },
    },
  },
  effects: {
    charge: {
      call: charge,
      done(context, result, { buyer }) {
        if (result.status === 'declined') context.state.left++;
        context.entries.orders.set(buyer, result);
        context.publish(`buyer:${buyer}`, { kind: `order.${result.status}`, item: context.key });
      },
      // The unit stays reserved: selling it again could take money for more units than there are.
      failed(context, _failure, { buyer }) {
        context.entries.orders.set(buyer, { status: 'unconfirmed' });
        context.publish(`buyer:${buyer}`, { kind: 'order.unconfirmed', item: context.key });
      },
    },
  },
});

const orderCounts = defineProjection({
  name: 'order_counts',
  tables:
    'create table order_counts (item text, status text, count int not null default 0, primary key (item, status))',
  sources: { orders: sale.collections.orders },
  apply({ orders }, out) {
    for (const { actorKey: item, before, after } of orders) {
      if (before) out.add('order_counts', { item, status: before.status }, { count: -1 });
      if (after) out.add('order_counts', { item, status: after.status }, { count: 1 });
    }
  },
});

const params = Type.Object({ item: Type.String() });

const readSale = defineRoute({
  path: '/v1/sales/:item',
  summary: 'Read what is left, and count the orders by status',
  allow: 'anyone',
  params,
  response: Type.Object({
    priceCents: Type.Integer(),
    left: Type.Integer(),
    orders: Type.Record(Type.String(), Type.Integer()),
  }),
  async handle({ node, params: { item } }) {
    const state = await node.read(sale.state, item);
    if (!state) throw problem('not_found', 'There is no such sale.');
    const rows = await node.db.query<{ status: string; count: number }>(
      'select status, count from order_counts where item = $1',
      [item],
    );
    return { ...state, orders: Object.fromEntries(rows.map(({ status, count }) => [status, count])) };
  },
});

const readOrder = defineRoute({
  path: '/v1/sales/:item/order',
  summary: "Read the caller's own order",
  allow: 'user',
  params,
  response: Type.Object({ status: Type.String(), receipt: Type.Optional(Type.String()) }),
  async handle({ node, params: { item }, caller }) {
    const order = await node.read(sale.collections.orders, item, caller.id);
    if (!order) throw problem('not_found', 'This caller has no order.');
    return order;
  },
});

export const sales = defineFeature({
  name: 'sales',
  actors: [sale],
  projections: [orderCounts],
  routes: [readSale, readOrder],
  channels: [{ kind: 'buyer', allow: ({ caller, key }) => caller?.id === key }],
});
