import { type NodeServices, readSource, type Sql, type Static, Type } from '../../index.ts';
import { Nullable } from '../common/index.ts';
import { directory, type StoredProfile, shardOf } from './directory.ts';

/** A rename raises no channel, so a view that embeds profiles takes this as its `maxAgeMs`. */
export const PROFILE_AGE_MS = 500;

export const ProfileSchema = Type.Object(
  {
    id: Type.String(),
    name: Nullable(Type.String()),
    picture: Nullable(Type.String()),
    badges: Type.Array(Type.String()),
  },
  { title: 'Profile' },
);
export type Profile = Static<typeof ProfileSchema>;

/** How a token once named someone. */
type Named = Partial<Pick<Profile, 'name' | 'picture'>>;

/** A new user's profile may trail their first write, so `named` stands in. What the backend has cleared stays cleared. */
function toProfile(id: string, stored: StoredProfile = {}, named: Named = {}): Profile {
  const field = (name: keyof Named) => stored[name] ?? (stored.setAt?.[name] ? null : (named[name] ?? null));
  return { id, name: field('name'), picture: field('picture'), badges: stored.badges ?? [] };
}

/** One query, however many ids. A user of whom nothing is known has no name and no picture. */
export async function loadProfiles(sql: Sql, ids: Iterable<string>) {
  const keys = [...new Set(ids)].map((id) => ({ actorKey: shardOf(id), key: id }));
  const stored = keys.length > 0 ? await readSource(sql, directory.collections.users, keys) : [];
  const byId = new Map(keys.map(({ key }, index) => [key, stored[index]]));
  return (id: string, named?: Named): Profile => toProfile(id, byId.get(id), named);
}

/** Calls made together share one query. */
export async function loadProfile(node: NodeServices, id: string): Promise<Profile> {
  return toProfile(id, await node.read(directory.collections.users, shardOf(id), id));
}
