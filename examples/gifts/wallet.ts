import { collection, defineActor, defineWrite, Key, Type } from 'hubbub';
import { Webhook } from 'standardwebhooks';
import { Coins, Gift, Receipt, room } from './room.ts';

export const wallet = defineActor({
  name: 'wallet',
  state: () => ({ coins: 0 }),
  stateSchema: Type.Object({ coins: Type.Integer({ minimum: 0 }) }),
  collections: { payments: collection<number>() },
  messages: {
    topUp: {
      schema: Type.Object({ payment: Key(200), coins: Coins }),
      handle({ state, entries }, { payment, coins }) {
        // The route's idempotency key lasts a day, and a provider may retry for longer.
        if (entries.payments.has(payment)) return;
        entries.payments.set(payment, coins);
        state.coins += coins;
      },
    },
    give: {
      allow: (caller, key) => caller.id === key,
      schema: Type.Object({ room: Key(100), coins: Coins }),
      handle(context, { room: roomKey, coins }) {
        if (context.state.coins < coins) context.reject('too_few_coins', 'Top up first.');
        // The debit and the send commit together, and exactly one answer comes back.
        context.state.coins -= coins;
        context.send(room, roomKey, 'receive', { from: context.key, coins }, { answer: 'gift' });
      },
    },
  },
  answers: {
    gift: {
      schema: Gift,
      result: Receipt,
      done(context, { total }, _gift, roomKey) {
        context.publish(`wallet:${context.key}`, { kind: 'gift.sent', room: roomKey, total });
      },
      failed(context, { code }, { coins }, roomKey) {
        context.state.coins += coins;
        context.publish(`wallet:${context.key}`, { kind: 'gift.refunded', room: roomKey, coins, code });
      },
    },
  },
});

export const paymentHook = defineWrite({
  method: 'POST',
  path: '/hooks/payments',
  summary: 'Credit a payment that the provider has signed',
  body: Type.Object({ payment: Key(200), user: Key(256), coins: Coins }),
  authenticate({ rawBody, headers }) {
    // Without a secret, or with a wrong signature, this throws, and the answer is 401.
    new Webhook(process.env.PAYMENTS_SECRET ?? '').verify(rawBody, headers as Record<string, string>);
    return { caller: { id: 'payments', roles: ['service'] }, idempotencyKey: String(headers['webhook-id']) };
  },
  event: ({ body: { user, payment, coins } }) => wallet.to(user, 'topUp', { payment, coins }),
});
