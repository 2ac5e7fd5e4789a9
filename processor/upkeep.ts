// Keeps the transient tables and the log bounded. Each node looks after the partitions that it owns.

import { type Clock, HOUR_MS } from '../platform/clock.ts';
import type { Database } from '../platform/database/database.ts';
import type { Log } from '../platform/log/log.ts';
import { Pump } from '../platform/pump.ts';
import type { Telemetry } from '../platform/telemetry/telemetry.ts';
import { loadPositions } from '../store/installation.ts';
import { NEVER_EXPIRES } from '../store/outcomes.ts';

const EVERY_MS = 2000;
const ROWS_PER_DELETE = 10_000;
/** A day, an hour for the rounding of `hour`, and an hour for clocks that disagree. */
const OUTCOME_HOURS = 26;
const FRAME_HOURS = 24;
const FRAME_SWEEP_EVERY_MS = HOUR_MS / 4;
/** A projection that is behind by more than this is rebuilt, so that it cannot make the outbox grow for ever. */
const CHANGE_HOURS = 24;

interface UpkeepServices {
  db: Database;
  log: Log;
  clock: Clock;
  telemetry: Telemetry;
  owned(): number[];
}

/** Returns whether there may be more. */
async function deleteSome(db: Database, table: string, selectRows: string, params: unknown[]): Promise<boolean> {
  const [deleted] = await db.query<{ count: number }>(
    `with gone as (delete from ${table} where ctid = any(array(${selectRows} limit ${ROWS_PER_DELETE})) returning 1)
     select count(*) from gone`,
    params,
  );
  return deleted?.count === ROWS_PER_DELETE;
}

// By the accept time that the partition has reached: a repeat may still be waiting in its backlog.
const expireOutcomes = (db: Database, partitions: number[]) =>
  deleteSome(
    db,
    'hubbub.outcomes',
    `select expired.ctid from hubbub.partitions p, lateral (
       select ctid from hubbub.outcomes where partition = p.partition and hour < ${NEVER_EXPIRES}
       and hour < (p.reached_at / ${HOUR_MS})::int - ${OUTCOME_HOURS} order by hour limit ${ROWS_PER_DELETE}) expired
     where p.partition = any($1::smallint[])`,
    [partitions],
  );

async function trimChanges(db: Database, partitions: number[], now: number): Promise<boolean> {
  await db.query(
    `update hubbub.projection_copies set abandoned = true where not abandoned and id in (
       select copy from hubbub.projection_positions p where partition = any($1::smallint[]) and $2 > (
         select committed_at from hubbub.changes c
         where c.partition = p.partition and c.commit_number > p.commit_number order by commit_number limit 1))`,
    [partitions, now - CHANGE_HOURS * HOUR_MS],
  );
  return deleteSome(
    db,
    'hubbub.changes',
    `select followed.ctid from hubbub.partitions p, lateral (
       select ctid from hubbub.changes where partition = p.partition and commit_number <= coalesce((
         select min(commit_number) from hubbub.projection_positions join hubbub.projection_copies on id = copy
         where partition = p.partition and not abandoned), p.commit_number) limit ${ROWS_PER_DELETE}) followed
     where p.partition = any($1::smallint[])`,
    [partitions],
  );
}

export function startUpkeep({ db, log, clock, telemetry, owned }: UpkeepServices): Pump {
  let framesSweptAt = 0;
  const pump = new Pump('upkeep', telemetry.logger, async () => {
    const partitions = owned();
    const now = clock();
    const hasMore = [await expireOutcomes(db, partitions), await trimChanges(db, partitions, now)];
    if (partitions.includes(0)) {
      if (now - framesSweptAt > FRAME_SWEEP_EVERY_MS) {
        const oldFrames = 'select ctid from hubbub.frames where written_at < $1';
        if (await deleteSome(db, 'hubbub.frames', oldFrames, [now - FRAME_HOURS * HOUR_MS])) hasMore.push(true);
        else framesSweptAt = now;
      }
      await log.trim((await loadPositions(db)).map(({ nextOffset }) => nextOffset));
    }
    return { againInMs: hasMore.includes(true) ? 10 : EVERY_MS };
  });
  pump.wake();
  return pump;
}
