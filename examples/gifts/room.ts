import { collection, defineActor, Type } from 'hubbub';

export const Coins = Type.Integer({ minimum: 1, maximum: 1_000_000 });
export const Gift = Type.Object({ from: Type.String(), coins: Coins });
export const Receipt = Type.Object({ total: Type.Integer() });

const PAYOUT = { cron: process.env.PAYOUT_CRON ?? '0 0 * * *', timeZone: 'Europe/Berlin' };

/** Keys sort as text, so the total is padded. */
const rankKey = (total: number, user: string) => `${String(total).padStart(15, '0')}/${user}`;

export const room = defineActor({
  name: 'room',
  state: () => ({ isOpen: false, unpaid: 0, paid: 0, top: [] as { user: string; total: number }[] }),
  collections: { totals: collection<number>(), ranking: collection<{ user: string; total: number }>() },
  messages: {
    set: {
      allow: ['service'],
      schema: Type.Object({ isOpen: Type.Boolean() }),
      handle(context, { isOpen }) {
        context.state.isOpen = isOpen;
      },
    },
    receive: {
      schema: Gift,
      result: Receipt,
      handle(context, { from, coins }) {
        const { state, entries } = context;
        if (!state.isOpen) context.reject('room_closed', 'This room takes no gifts now.');
        const before = entries.totals.get(from) ?? 0;
        const total = before + coins;
        entries.totals.set(from, total);
        entries.ranking.delete(rankKey(before, from));
        entries.ranking.set(rankKey(total, from), { user: from, total });
        state.top = entries.ranking.scan({ reverse: true, limit: 10 }).map(({ value }) => value);
        state.unpaid += coins;
        context.repeat('payout', PAYOUT, 'pay', {});
        context.publish(`room:${context.key}`, { kind: 'gift.received', from, coins, top: state.top });
        context.reply({ total });
      },
    },
    pay: {
      schema: Type.Object({}),
      handle(context) {
        const { state } = context;
        // Only the sink hears this. The finance service pays once for each event's id.
        context.emit(`room:${context.key}`, { kind: 'payout.due', coins: state.unpaid });
        state.paid += state.unpaid;
        state.unpaid = 0;
        context.cancelRepeat('payout');
      },
    },
  },
});
