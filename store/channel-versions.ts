// hubbub.channels, changed without publishing anything.
import type { Sql } from '../platform/database/database.ts';

/** A version that has no frame makes every cache drop its pages and every socket reload. */
export async function raiseChannels(tx: Sql, kinds: readonly string[]): Promise<void> {
  for (const kind of kinds) {
    await tx.query(
      `update hubbub.channels set version = hubbub.next_version(version) where name in (
         select name from hubbub.channels where name >= $1 and name < $2 order by name for update)`,
      [`${kind}:`, `${kind};`],
    );
  }
}

export async function ensureChannels(tx: Sql, channels: readonly string[]): Promise<void> {
  if (channels.length === 0) return;
  await tx.query(
    'insert into hubbub.channels select name, 0 from unnest($1::text[]) name order by name collate "C" on conflict do nothing',
    [channels],
  );
}

export async function deleteChannels(sql: Sql, channels: readonly string[]): Promise<void> {
  await sql.query('delete from hubbub.channels where name = any($1::text[])', [channels]);
}
