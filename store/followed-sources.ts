// hubbub.followed_sources: the states and collections whose changes go into the outbox.
import type { Sql } from '../platform/database/database.ts';
import { getOrCreate } from '../platform/maps.ts';
import { CONTROL, sourceName, splitName } from './entries.ts';

/** Gives the source's name if it is followed. */
export type FollowedSources = (actorType: string, collection: string) => string | undefined;

/** Read it after the positions: a source that is added later then fails the next fence. */
export async function loadFollowedSources(sql: Sql): Promise<FollowedSources> {
  // The first release did not say what its copies follow.
  const unknown = await sql.query('select from hubbub.projection_copies where definition is null and not abandoned');
  if (unknown.length > 0)
    return (actorType, collection) => (collection === CONTROL ? undefined : sourceName({ actorType, collection }));
  const followed = new Map<string, Map<string, string>>();
  for (const { name } of await sql.query<{ name: string }>('select name from hubbub.followed_sources')) {
    const [type, collection] = splitName(name);
    getOrCreate(followed, type, () => new Map()).set(collection, name);
  }
  return (actorType, collection) => followed.get(actorType)?.get(collection);
}

/** Every commit after this one has the sources' changes, on any node, since new tokens make all owners look again. */
export async function followSources(sql: Sql, names: readonly string[]): Promise<void> {
  await sql.query(
    `with added as (insert into hubbub.followed_sources select distinct unnest($1::text[]) order by 1 on conflict do nothing returning 1)
     update hubbub.partitions set commit_token = (random() * 2 ^ 47)::bigint where partition in (
       select partition from hubbub.partitions where exists (select from added) order by partition for update)`,
    [names],
  );
}
