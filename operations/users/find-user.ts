// Finds a user's entries by reading through the actors that have user data, so no write has to keep an index for it.

import type { UserData, UserEntry } from '../../api/define-user-data.ts';
import type { Sql } from '../../platform/database/database.ts';
import { splitName } from '../../store/entries.ts';
import type { EntryPosition } from '../../store/entry-scans.ts';
import { scanEntries } from '../../store/entry-scans.ts';

const ENTRIES_PER_CHUNK = 10_000;

export const START: EntryPosition = ['', ''];

export interface Match {
  position: EntryPosition;
  entry: UserEntry;
  rules: UserData[];
}

/** The matches among the entries that follow a position, and where to go on. */
export async function findUserEntries(
  sql: Sql,
  allRules: readonly UserData[],
  userId: string,
  after: EntryPosition,
): Promise<{ matches: Match[]; next: EntryPosition | undefined }> {
  const sources = allRules.map(({ source }) => source);
  const wholly = allRules.flatMap(({ source, isHashed }) => (isHashed ? source : []));
  const chunk = await scanEntries(sql, sources, after, { limit: ENTRIES_PER_CHUNK, mentioning: userId, wholly });
  const matches = chunk.entries.flatMap(({ actor, entry: name, value }): Match[] => {
    const [[type, actorKey], [collection, key]] = [splitName(actor), splitName(name)];
    const candidates = allRules.filter(({ source }) => source.actorType === type && source.collection === collection);
    const entry = { actorKey, key, value: candidates[0]?.source.read(value) };
    const rules = candidates.filter(({ match }) => match(entry, userId));
    return rules.length > 0 ? [{ position: [actor, name], entry, rules }] : [];
  });
  return { matches, next: chunk.scannedTo ?? undefined };
}
