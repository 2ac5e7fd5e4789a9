import { crc32 } from 'node:zlib';
import { collection, defineActor, Key, type Static, Type } from '../../index.ts';
import { Nullable, UserId } from '../common/index.ts';

/** Part of the stored format: it says which actor holds a user. */
export const SHARD_COUNT = 64;
const REVISIONS_PER_SHARD = 64;
const MAX_OUTDATED = 8;

/** Raised whenever a profile is erased. */
export const ERASED_CHANNEL = 'profiles:erased';

/** Users share actors, so that one event can carry many of a crowd that arrives together. */
export const shardOf = (userId: string): string => String(crc32(userId) % SHARD_COUNT);

/** Users also share revision counters. This gives the shard and, divided by their count, the counter in it. */
export const placeOf = (userId: string): number => crc32(userId) % (SHARD_COUNT * REVISIONS_PER_SHARD);

const state = () => ({ revisions: new Array<number>(REVISIONS_PER_SHARD).fill(0) });

/** Call it whenever what readers see of a user changes. */
export function revise({ revisions }: ReturnType<typeof state>, userId: string): void {
  (revisions[Math.floor(placeOf(userId) / SHARD_COUNT)] as number)++;
}

const Name = Key(256);
const Picture = Key(2048);

/** What a token said of its user. Times are its `iat` and `exp`, in milliseconds. */
const Sighting = Type.Object({
  id: UserId,
  name: Type.Optional(Name),
  picture: Type.Optional(Picture),
  issuedAt: Type.Optional(Type.Number()),
  expiresAt: Type.Number(),
});
export type Sighting = Static<typeof Sighting>;

export const profileFields = {
  name: Type.Optional(Nullable(Name)),
  picture: Type.Optional(Nullable(Picture)),
  badges: Type.Optional(Type.Array(Key(64), { maxItems: 10, uniqueItems: true })),
};

const TOKEN_FIELDS = ['name', 'picture'] as const;

export interface StoredProfile {
  name?: string;
  picture?: string;
  badges?: string[];
  /** When the backend last set each field. */
  setAt?: { name?: number; picture?: number };
  /** The newest token seen. `outdated` has the fingerprints of those just as new that came before it. */
  token?: { issuedAt?: number; expiresAt: number; fingerprint: number; outdated?: number[] };
}

export const fingerprintOf = ({ name, picture, issuedAt, expiresAt }: Sighting): number =>
  crc32(`${name ?? ''}\0${picture ?? ''}\0${issuedAt}\0${expiresAt}`);

function msNewer(seen: Sighting, known: NonNullable<StoredProfile['token']>): number {
  if (seen.issuedAt === undefined || known.issuedAt === undefined) return seen.expiresAt - known.expiresAt;
  return seen.issuedAt - known.issuedAt;
}

/** Undefined if the token is not the newest. */
function withToken(profile: StoredProfile, seen: Sighting): StoredProfile | undefined {
  const { issuedAt, expiresAt } = seen;
  const fingerprint = fingerprintOf(seen);
  const known = profile.token;
  if (known && msNewer(seen, known) < 0) return undefined;
  // Tokens tell time in seconds, so two may tie. The one that is seen first is then the older.
  const outdated = known && msNewer(seen, known) === 0 ? [known.fingerprint, ...(known.outdated ?? [])] : undefined;
  if (outdated?.includes(fingerprint)) return undefined;

  const next = { ...profile, token: { issuedAt, expiresAt, fingerprint, outdated: outdated?.slice(0, MAX_OUTDATED) } };
  for (const field of TOKEN_FIELDS) {
    const setAt = profile.setAt?.[field];
    if (setAt === undefined || (issuedAt ?? 0) > setAt) next[field] = seen[field] ?? profile[field];
  }
  return next;
}

export const directory = defineActor({
  name: 'profiles',
  state,
  collections: { users: collection<StoredProfile>() },
  messages: {
    seen: {
      schema: Type.Object({ sightings: Type.Array(Sighting) }),
      handle({ state, entries: { users } }, { sightings }) {
        for (const seen of sightings) {
          const known = users.get(seen.id) ?? {};
          const next = withToken(known, seen);
          if (!next) continue;
          users.set(seen.id, next);
          if (TOKEN_FIELDS.some((field) => next[field] !== known[field])) revise(state, seen.id);
        }
      },
    },
    set: {
      schema: Type.Object({ id: UserId, ...profileFields }),
      handle({ state, entries: { users }, acceptedAt }, given) {
        revise(state, given.id);
        const profile = users.get(given.id) ?? {};
        for (const field of TOKEN_FIELDS) {
          if (given[field] === undefined) continue;
          profile[field] = given[field] ?? undefined;
          profile.setAt = { ...profile.setAt, [field]: acceptedAt };
        }
        users.set(given.id, { ...profile, badges: given.badges ?? profile.badges });
      },
    },
  },
});
