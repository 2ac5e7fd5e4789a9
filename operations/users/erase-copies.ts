// The last part of an erasure: the places that hold copies of what actors once had.
import type { Redis } from 'ioredis';
import type { Database, Sql } from '../../platform/database/database.ts';
import { toError } from '../../platform/errors.ts';

const ROWS_PER_STEP = 5000;

/** A change holds the value before it. It leaves the outbox once every copy of every projection has read it. */
export async function isProjected(sql: Sql, heads: number[], projections: string[]): Promise<boolean> {
  const behind = await sql.query(
    `select where exists (select from hubbub.changes where commit_number <= ($1::bigint[])[partition + 1])
       or exists (select from hubbub.projection_copies where abandoned and live and projection = any($2::text[]))`,
    [heads, projections],
  );
  return behind.length === 0;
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
  // A verification that found drift keeps some of the rows.
  await db.query(
    `update hubbub.projection_reports set drift = (
       select jsonb_agg(found || '{"missing": [], "unexpected": []}') from jsonb_array_elements(drift) found)
     where drift <> '[]'`,
  );
}

/** An outdated page is never served, but would lie there for a minute. Gives the reason if Redis fails. */
export async function dropCachedPages(redis: Redis | undefined): Promise<string | undefined> {
  if (!redis) return undefined;
  // The client puts its prefix before keys, but not before a pattern.
  const prefix = redis.options.keyPrefix ?? '';
  try {
    for await (const keys of redis.scanStream({ match: `${prefix}page:*`, count: 1000 }) as AsyncIterable<string[]>) {
      if (keys.length > 0) await redis.unlink(keys.map((key) => key.slice(prefix.length)));
    }
    return undefined;
  } catch (error) {
    return toError(error).message;
  }
}
