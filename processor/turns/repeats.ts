// A repeating timer is an entry that says what to deliver, and a timer that says when. So it can change without moving.

import { Cron } from 'croner';
import { LRUCache } from 'lru-cache';
import type { Schedule } from '../../api/actor-context.ts';
import { checkKeys, DefinitionError, toError } from '../../platform/errors.ts';
import { childEnvelopeId } from '../../protocol/ids.ts';
import { leastSizeOf } from '../../protocol/plain-data.ts';
import type { Delivery, Item } from '../../store/delivery.ts';
import { entryName, REPEATS } from '../../store/entries.ts';
import type { Draft } from './draft.ts';
import { cancelTimer, setTimer } from './lifecycle.ts';

const TIMER_PREFIX = '$repeat/';
const CRON_REMEDY =
  "Give five fields, or six with seconds first, and an IANA zone: { cron: '0 9 * * 1', timeZone: 'Asia/Tokyo' }.";

interface Repeat extends Required<Schedule> {
  message: string;
  payload: unknown;
}

/** Working a time out takes far longer than a turn, and all actors on one schedule ask at about the same moment. */
const lastAnswers = new LRUCache<string, { after: number; next: number }>({ max: 1000 });

/** Infinity if there is none. */
function nextTime({ cron, timeZone }: Repeat, after: number): number {
  const name = `${timeZone}\n${cron}`;
  const last = lastAnswers.get(name);
  if (last && last.after <= after && after < last.next) return last.next;
  const next = new Cron(cron, { timezone: timeZone }).nextRun(new Date(after))?.getTime() ?? Number.POSITIVE_INFINITY;
  lastAnswers.set(name, { after, next });
  return next;
}

function firstTime(subject: string, repeat: Repeat, after: number): number {
  const refusal = (problem: string) => new DefinitionError(subject, problem, CRON_REMEDY);
  const { cron, timeZone } = repeat;
  // The library would take text with a colon for a date, and no zone for the machine's.
  if (typeof cron !== 'string' || !/^[^:]{1,256}$/.test(cron)) throw refusal('it has no cron expression');
  if (typeof timeZone !== 'string' || timeZone === '') throw refusal('its time zone is not a name');
  let dueAt: number;
  try {
    dueAt = nextTime(repeat, after);
  } catch (error) {
    throw refusal(`"${cron}" in ${timeZone} is not valid (${toError(error).message})`);
  }
  if (Number.isFinite(dueAt)) return dueAt;
  throw refusal(`"${cron}" never comes`);
}

export const isRepeating = (timerName: string): boolean => timerName.startsWith(TIMER_PREFIX);

const readRepeat = (draft: Draft, name: string) => draft.read(entryName(REPEATS, name))?.value as Repeat | undefined;

/** With an unchanged schedule the timer stays, or a call just after its time, and before its turn, would skip that time. */
export function startRepeat(draft: Draft, item: Item, name: string, schedule: Schedule, delivery: Delivery): void {
  const subject = `Actor "${delivery.actor}", the schedule of "${name}"`;
  if (typeof schedule !== 'object' || !schedule) throw new DefinitionError(subject, 'it is no object', CRON_REMEDY);
  checkKeys(subject, schedule, 'cron timeZone catchUp');
  const { cron, timeZone = 'UTC' } = schedule;
  const { message, payload } = delivery;
  const repeat: Repeat = { cron, timeZone, catchUp: schedule.catchUp === true, message, payload };
  const before = readRepeat(draft, name);
  if (!before || before.cron !== cron || before.timeZone !== timeZone) {
    const dueAt = firstTime(subject, repeat, item.delivery.acceptedAt);
    const pointer = { ...delivery, payload: null, traceparent: undefined, acceptedAt: dueAt };
    setTimer(draft, item, TIMER_PREFIX + name, dueAt, pointer);
  }
  draft.write(entryName(REPEATS, name), { version: 0, value: repeat, size: leastSizeOf(repeat) });
}

export function cancelRepeat(draft: Draft, name: string): void {
  draft.write(entryName(REPEATS, name), null);
  cancelTimer(draft, TIMER_PREFIX + name);
}

/** Sets the next time before the handler runs, so that no failure undoes it. Gives what to deliver now. */
export function fireRepeat(draft: Draft, item: Item, timerName: string, now: number): Item | undefined {
  const name = timerName.slice(TIMER_PREFIX.length);
  const repeat = readRepeat(draft, name);
  if (!repeat) return undefined;
  const { id, acceptedAt } = item.delivery;
  const { message, payload, catchUp } = repeat;
  const fired = { ...item, delivery: { ...item.delivery, message, payload } };
  try {
    const dueAt = nextTime(repeat, catchUp ? acceptedAt : Math.max(acceptedAt, now));
    const next = { ...item.delivery, id: childEnvelopeId(id, 'next'), message, acceptedAt: dueAt };
    if (Number.isFinite(dueAt)) setTimer(draft, item, timerName, dueAt, next);
    else cancelRepeat(draft, name);
    return fired;
  } catch (error) {
    // An older Node may not know the zone. That must not stop the partition.
    cancelRepeat(draft, name);
    const failure = { code: 'handler_threw', message: `"${name}" cannot repeat: ${toError(error).message}` } as const;
    draft.intend((plan) => plan.fail(fired, failure));
    return undefined;
  }
}
