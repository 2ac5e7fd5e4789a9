import type { Sql } from '../../platform/database/database.ts';
import { groupBy } from '../../platform/maps.ts';
import { decode } from '../../protocol/codec.ts';
import { ENVELOPE_VERSION } from '../../protocol/envelope.ts';
import { orphanDeadLetters } from '../../store/dead-letters.ts';
import type { Delivery, Item } from '../../store/delivery.ts';
import { CONTROL, loadEntries, splitName } from '../../store/entries.ts';
import { listEntries } from '../../store/entry-scans.ts';
import { loadParked } from '../../store/parked.ts';
import { loadConsumedUpTo } from '../../store/streams.ts';
import type { TimerRow } from '../../store/timers.ts';
import { loadDueTimers, RESUME_TIMER } from '../../store/timers.ts';
import { controlFrom } from '../turns/control.ts';

const TIMERS_PER_BATCH = 2000;
const RESUMED_ROWS_PER_BATCH = 4000;
const MAX_PARKED_PAGE = 500;

export interface DueTimers {
  /** Parked messages and their `resume`. They go before everything else in the batch. */
  resumed: Item[];
  fired: Item[];
  /** When to look again. */
  nextDueAt: number;
}

async function loadResumed(sql: Sql, timers: readonly TimerRow[], share: number, now: number): Promise<Item[]> {
  if (timers.length === 0) return [];
  const pageSize = Math.ceil((share * RESUMED_ROWS_PER_BATCH) / timers.length);
  const controls = await loadEntries(
    sql,
    timers.map(({ actor }) => ({ actor, entry: CONTROL })),
  );
  const deleting = new Set(
    timers.filter((_, index) => controlFrom(controls[index]).deleting).map(({ actor }) => actor),
  );
  await orphanDeadLetters(sql, [...deleting]);
  const purges = groupBy(
    deleting.size > 0 ? await listEntries(sql, [...deleting], { limit: pageSize }) : [],
    (row) => row.actor,
  );
  const living = timers.map(({ actor }) => actor).filter((actor) => !deleting.has(actor));
  const parked = groupBy(await loadParked(sql, living, Math.min(pageSize, MAX_PARKED_PAGE)), (row) => row.actor);

  return timers.flatMap(({ actor, partition }): Item[] => {
    const [type, key] = splitName(actor);
    const blank = { v: ENVELOPE_VERSION, id: '', message: '', payload: null, acceptedAt: now } as const;
    const entries = purges.get(actor) ?? [];
    const purge = deleting.has(actor) ? { entries, isLast: entries.length < pageSize } : undefined;
    const waiting = (parked.get(actor) ?? []).map(
      ({ sequence, delivery }): Item => ({
        delivery: decode(delivery),
        partition,
        from: 'parked',
        parkedSequence: sequence,
      }),
    );
    return [...waiting, { delivery: { ...blank, kind: 'resume', actor: type, key }, partition, from: 'timer', purge }];
  });
}

/** Takes each partition's timers that are due by its horizon. */
export async function readTimers(
  db: Sql,
  partitions: readonly number[],
  horizons: readonly number[],
  share: number,
  now: number,
  consumers: readonly string[] = [],
): Promise<DueTimers> {
  const consumedUpTo = await loadConsumedUpTo(db, consumers);
  const { due, nextDueAt } = await loadDueTimers(db, partitions, horizons, share * TIMERS_PER_BATCH, consumedUpTo);
  return {
    resumed: await loadResumed(
      db,
      due.filter(({ name }) => name === RESUME_TIMER),
      share,
      now,
    ),
    fired: due
      .filter(({ name }) => name !== RESUME_TIMER)
      .map(({ name, dueAt, partition, delivery }) => ({
        delivery: decode<Delivery>(delivery),
        partition,
        from: 'timer',
        timer: { name, dueAt },
      })),
    nextDueAt,
  };
}
