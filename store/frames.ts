// hubbub.frames: each channel's history as a whole.

import { HOUR_MS } from '../platform/clock.ts';
import { deleteSome } from '../platform/database/bulk.ts';
import type { Database, Sql } from '../platform/database/database.ts';
import type { Frame } from './channels.ts';

const KEPT_MS = 24 * HOUR_MS;
const ROWS_PER_STEP = 5000;

/** Also those that a clock dated ahead, which would outlive their day. Gives whether there may be more. */
export function expireFrames(sql: Sql, now: number): Promise<boolean> {
  const expired = 'select ctid from hubbub.frames where written_at not between $1 and $2';
  return deleteSome(sql, 'hubbub.frames', expired, [now - KEPT_MS, now + HOUR_MS]);
}

/**
 * An event need not say whose text it carries, so all history goes, which at worst makes a socket reload. Channels
 * that named the user are raised, so that their readers reload at once.
 */
export async function dropHistory(db: Database, userId: string): Promise<void> {
  await db.query(
    `update hubbub.channels set version = hubbub.next_version(version) where name in (
       select name from hubbub.channels where name in (select channel from hubbub.frames where strpos(events, $1) > 0)
       order by name for update)`,
    [JSON.stringify(userId)],
  );
  // Once through the channels, so that it ends however fast new frames come. A locked frame is being overwritten.
  for (let after: string | undefined = ''; after !== undefined; ) {
    const [step]: { last: string | null }[] = await db.query(
      `with chunk as (select channel from hubbub.frames where channel > $1 order by channel limit ${ROWS_PER_STEP}),
         gone as (delete from hubbub.frames where (channel, slot) in (
           select channel, slot from hubbub.frames where channel > $1 and channel <= (select max(channel) from chunk)
           for update skip locked))
       select max(channel) as last from chunk`,
      [after],
    );
    after = step?.last ?? undefined;
  }
}

export function loadHistory(sql: Sql, channel: string): Promise<Frame[]> {
  return sql.query('select channel, version, previous, events from hubbub.frames where channel = $1', [channel]);
}
