// Answers, results, scans, schedules, schemas and windows. Each line under @ts-expect-error must fail to compile.
import { defineWindow } from '../../features/windows/index.ts';
import { collection, defineActor, Type } from '../../index.ts';

const Money = Type.Object({ cents: Type.Integer() });
const Receipt = Type.Object({ balance: Type.Integer() });

// It asks itself, and needs no annotation.
export const account = defineActor({
  name: 'account',
  stateSchema: Type.Object({ balance: Type.Integer(), note: Type.Optional(Type.String()) }),
  state: () => ({ balance: 0 }),
  collections: { payments: collection(Money) },
  messages: {
    credit: {
      schema: Money,
      result: Receipt,
      handle(context, { cents }) {
        context.state.note = 'The schema has this field.';
        context.reply({ balance: context.state.balance + cents });
        // @ts-expect-error: not the result's shape
        context.reply({ balanse: 1 });
        // @ts-expect-error: not the collection's shape
        context.entries.payments.set('a', { cents: '1' });
        for (const { key, value } of context.entries.payments.scan({ prefix: 'a', reverse: true })) {
          key.repeat(value.cents);
          // @ts-expect-error: no such field in the entry
          key.repeat(value.euros);
        }
        // @ts-expect-error: no such option
        context.entries.payments.scan({ until: 'b' });
      },
    },
    note: { schema: Money, handle: (context) => context.reply('anything') },
    pay: {
      schema: Type.Object({ to: Type.String() }),
      handle(context, { to }) {
        context.send(account, to, 'credit', { cents: 1 }, { answer: 'paid' });
        context.send(account, to, 'note', { cents: 1 }, { answer: 'noted' });
        // @ts-expect-error: no such answer
        context.send(account, to, 'credit', { cents: 1 }, { answer: 'payed' });
        // @ts-expect-error: the message promises no such result
        context.send(account, to, 'note', { cents: 1 }, { answer: 'paid' });
        // @ts-expect-error: the answer is for another payload
        context.send(account, to, 'pay', { to }, { answer: 'noted' });
        context.repeat('rent', { cron: '0 0 1 * *', timeZone: 'Asia/Tokyo' }, 'pay', { to });
        // @ts-expect-error: wrong payload
        context.repeat('rent', { cron: '0 0 1 * *' }, 'pay', {});
      },
    },
  },
  answers: {
    paid: {
      schema: Money,
      result: Receipt,
      done(context, receipt, { cents }, key) {
        context.state.note = key.repeat(receipt.balance + cents);
        // @ts-expect-error: no such field in the result
        context.reply(receipt.cents);
      },
      failed(context, { code }, payload) {
        context.state.note = code;
        // @ts-expect-error: no such field in the payload
        context.reply(payload.balance);
      },
    },
    noted: { schema: Money },
  },
});

defineActor({
  name: 'wrong',
  stateSchema: Receipt,
  // @ts-expect-error: not the schema's shape
  state: () => ({ balance: 'none' }),
  messages: {},
});

const sums = defineWindow({
  name: 'sums',
  schema: Money,
  gapMs: 1000,
  initial: () => ({ sum: 0 }),
  add: ({ sum }, { cents }) => ({ sum: sum + cents }),
  merge: (a, b) => ({ sum: a.sum + b.sum }),
  closed(context, { value }) {
    context.send(account, context.key, 'credit', { cents: value.sum });
    // @ts-expect-error: no such field in the value
    context.send(account, context.key, 'credit', { cents: value.cents });
  },
});
sums.to('a', 'add', { cents: 1 });
// @ts-expect-error: the window's own messages are not for others
sums.to('a', 'forget', {});

// @ts-expect-error: sessions need merge
defineWindow({ name: 'bad', schema: Money, gapMs: 1000, initial: () => 0, add: (count) => count + 1 });
