import { collection, defineActor, defineRoute, defineWrite, type Entries, type Route, Type } from '../../index.ts';

const DAY_MS = 86_400_000;

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

export const TimeZoneSetting = Type.Refine(Type.String(), isTimeZone, () => 'must be a time zone, such as Asia/Tokyo');

// A day is a calendar date, counted from 1970-01-01, so clock changes make none longer or shorter.
const dateOf = (day: number) => new Date(day * DAY_MS).toISOString().slice(0, 10);
const monthOf = (day: number) => dateOf(day).slice(0, 7);
const bitOf = (day: number) => 1 << (new Date(day * DAY_MS).getUTCDate() - 1);
const hasDay = (months: Entries<number>, day: number) => ((months.get(monthOf(day)) ?? 0) & bitOf(day)) !== 0;

function dayFinder(timeZone: string): (time: number) => number {
  const format = new Intl.DateTimeFormat('en', { timeZone, year: 'numeric', month: 'numeric', day: 'numeric' });
  return (time) => {
    const { year, month, day } = Object.fromEntries(format.formatToParts(time).map(({ type, value }) => [type, value]));
    return Date.UTC(Number(year), Number(month) - 1, Number(day)) / DAY_MS;
  };
}

const noCheckIns = () => ({ lastDay: 0, streak: 0, longestStreak: 0, total: 0 });

/** One for each user. `streak` is the run of days that ends on `lastDay`. */
export const checkIns = defineActor({
  name: 'checkIns',
  state: noCheckIns,
  /** By YYYY-MM: a bit for each day, the lowest for the first. */
  collections: { months: collection<number>() },
  messages: {
    checkIn: {
      schema: Type.Object({ day: Type.Integer({ minimum: 1, maximum: 1_000_000 }) }),
      handle(context, { day }) {
        const { state } = context;
        const { months } = context.entries;
        const isNew = !hasDay(months, day);
        if (isNew) {
          months.set(monthOf(day), (months.get(monthOf(day)) ?? 0) | bitOf(day));
          state.total++;
        }
        // Around midnight, two nodes may send days out of order, and the late one can join two runs. A last day that
        // lies further ahead came from a clock that was wrong.
        if (day !== state.lastDay && day !== state.lastDay - 1) {
          state.streak = day === state.lastDay + 1 ? state.streak + 1 : 1;
          state.lastDay = day;
        }
        while (hasDay(months, state.lastDay - state.streak)) state.streak++;
        state.longestStreak = Math.max(state.longestStreak, state.streak);
        const [userId, date, streak] = [context.key, dateOf(day), state.streak];
        if (isNew) context.emit(`user:${userId}`, { kind: 'user.checkedIn', userId, date, streak });
        context.reply({ date, isNew, streak });
      },
    },
  },
});

export function checkInRoutes(timeZone: string): Route[] {
  const dayAt = dayFinder(timeZone);
  return [
    defineWrite({
      method: 'POST',
      path: '/v1/me/check-ins',
      summary: 'Check in for today',
      result: Type.Object({ date: Type.String(), isNew: Type.Boolean(), streak: Type.Integer() }, { title: 'CheckIn' }),
      allow: 'user',
      event: ({ caller, node }) => checkIns.to(caller.id, 'checkIn', { day: dayAt(node.clock()) }),
    }),
    defineRoute({
      path: '/v1/me/check-ins',
      summary: "Read the caller's streak and one month's calendar",
      allow: 'user',
      query: Type.Object({
        month: Type.Optional(
          Type.String({ pattern: '^\\d{4}-(0[1-9]|1[0-2])$', description: 'By default, this one.' }),
        ),
      }),
      response: Type.Object({
        today: Type.String({ format: 'date' }),
        checkedInToday: Type.Boolean(),
        streak: Type.Integer({ description: 'Days in a row, up to today or yesterday.' }),
        longestStreak: Type.Integer(),
        total: Type.Integer(),
        month: Type.String(),
        days: Type.Array(Type.Integer(), { description: 'The days of that month with a check-in.' }),
      }),
      async handle({ caller, node, query }) {
        const today = dayAt(node.clock());
        const month = query.month ?? monthOf(today);
        const [{ lastDay, streak, longestStreak, total } = noCheckIns(), bits = 0] = await Promise.all([
          node.read(checkIns.state, caller.id),
          node.read(checkIns.collections.months, caller.id, month),
        ]);
        return {
          today: dateOf(today),
          checkedInToday: lastDay === today || lastDay === today + 1,
          streak: lastDay >= today - 1 ? streak : 0,
          longestStreak,
          total,
          month,
          days: Array.from({ length: 31 }, (_, index) => index + 1).filter((date) => bits & (1 << (date - 1))),
        };
      },
    }),
  ];
}
