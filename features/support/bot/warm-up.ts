import type { RunningBot } from './bot.ts';
import { dayIn, findDates } from './dates.ts';

/**
 * Node loads its time zones on first use, and chrono compiles its patterns then. On a starved machine that
 * outlasts the time limit of a turn, and would again in each worker that replaces the one killed for it.
 */
export function warmUp(bot: RunningBot): void {
  const slots = [...bot.intents.values()].flatMap((intent) => Object.values(intent.slots ?? {}));
  if (slots.some(({ date }) => date)) findDates('yesterday 昨天', dayIn(bot.timeZone, 0), 'past');
}
