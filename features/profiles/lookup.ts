import { readSource, type Sql, type Static, Type } from '../../index.ts';
import { Nullable } from '../common/index.ts';
import { directory, shardOf } from './directory.ts';

/** A rename raises no channel, so a view that embeds profiles takes this as its `maxAgeMs`. */
export const PROFILE_AGE_MS = 500;

export const ProfileSchema = Type.Object({
  id: Type.String(),
  name: Nullable(Type.String()),
  picture: Nullable(Type.String()),
  badges: Type.Array(Type.String()),
});
export type Profile = Static<typeof ProfileSchema>;

/** One query, however many ids. A user of whom nothing is known has no name and no picture. */
export async function loadProfiles(sql: Sql, ids: Iterable<string>): Promise<(id: string) => Profile> {
  const keys = [...new Set(ids)].map((id) => ({ actorKey: shardOf(id), key: id }));
  const stored = keys.length > 0 ? await readSource(sql, directory.collections.users, keys) : [];
  const byId = new Map(keys.map(({ key }, index) => [key, stored[index]]));
  return (id) => {
    const { name, picture, badges } = byId.get(id) ?? {};
    return { id, name: name ?? null, picture: picture ?? null, badges: badges ?? [] };
  };
}
