// Finds a user's entries by reading through the actors that have user data, so no write has to keep an index for it.

import type { UserData, UserEntry } from '../../api/define-user-data.ts';
import type { Sql } from '../../platform/database/database.ts';
import { actorRange, splitName } from '../../store/entries.ts';
import { packedRun } from './erase-waiting.ts';

const ENTRIES_PER_CHUNK = 10_000;
const CANDIDATES_PER_CHUNK = 500;

export type Place = [actor: string, entry: string];
export const START: Place = ['', ''];

export interface Match {
  place: Place;
  entry: UserEntry;
  rules: UserData[];
}

/** The matches among the entries that follow a place, and where to go on. */
export async function findUserEntries(
  sql: Sql,
  allRules: readonly UserData[],
  userId: string,
  after: Place,
): Promise<{ matches: Match[]; next: Place | undefined }> {
  const type = allRules
    .map(({ source }) => source.actorType)
    .sort((a, b) => (`${a}/` < `${b}/` ? -1 : 1))
    .find((name) => after[0] < actorRange(name)[1]);
  if (!type) return { matches: [], next: undefined };
  const [low, high] = actorRange(type);
  const ofType = allRules.filter(({ source }) => source.actorType === type);

  // Candidates come with their value, and the chunk's last entry in any case.
  const rows = await sql.query<{ actor: string; entry: string; value: Buffer | null }>(
    `select actor, entry, value from (
       select *, lead(entry) over (order by actor, entry) is null as is_last from (
         select actor, entry, case when split_part(entry, '/', 1) = any($4::text[])
           and (strpos(actor, $5) > 0 or strpos(entry, $5) > 0 or position($6::bytea in value) > 0) then value end as value
         from hubbub.entries where (actor, entry) > ($1, $2) and actor < $3
         order by actor, entry limit ${ENTRIES_PER_CHUNK}) chunk) marked
     where value is not null or is_last order by actor, entry limit ${CANDIDATES_PER_CHUNK}`,
    [
      ...(after[0] < low ? [low, ''] : after),
      high,
      ofType.map(({ source }) => source.collection),
      userId,
      packedRun(userId),
    ],
  );

  const matches = rows.flatMap(({ actor, entry: name, value }): Match[] => {
    const [collection, key] = splitName(name);
    const candidates = ofType.filter(({ source }) => source.collection === collection);
    if (!value || !candidates[0]) return [];
    const entry = { actorKey: splitName(actor)[1], key, value: candidates[0].source.read(value) };
    const rules = candidates.filter(({ match }) => match(entry, userId));
    return rules.length > 0 ? [{ place: [actor, name], entry, rules }] : [];
  });
  const last = rows.at(-1);
  return { matches, next: last ? [last.actor, last.entry] : [high, ''] };
}
