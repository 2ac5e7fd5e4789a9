import type { Redis } from 'ioredis';
import type { RedisLink } from './redis-link.ts';
import { type CacheWrite, EPOCH_KEY, type SharedCache, type Versioned } from './shared-tier.ts';

/** A stored value starts with its version, as a big-endian double. */
const versionBytes = 8;

// The epoch's key comes first. ARGV holds the keepExpiry flag, the epoch, and then each key's value and time to live.
const putScript = `
  local epoch = redis.call('GET', KEYS[1]) or ''
  if epoch ~= ARGV[2] then return epoch end
  for index = 2, #KEYS do
    local key, value, ttl = KEYS[index], ARGV[2 * index - 1], ARGV[2 * index]
    local held = redis.call('GETRANGE', key, 0, ${versionBytes - 1})
    local exists = #held == ${versionBytes}
    if not exists or struct.unpack('>d', held) <= struct.unpack('>d', value) then
      if exists and ARGV[1] == '1' then
        redis.call('SET', key, value, 'KEEPTTL')
      else
        redis.call('SET', key, value, 'PX', ttl)
      end
    end
  end
  return epoch`;

const hasScript = `
  local found = {}
  for index, key in ipairs(KEYS) do found[index] = redis.call('EXISTS', key) end
  return found`;

// Arguments go as arrays, since a call cannot spread many thousands.
interface Scripts {
  putVersioned(keyCount: number, keys: string[], values: (Buffer | number | string)[]): Promise<string>;
  hasEach(keyCount: number, keys: string[]): Promise<number[]>;
}

export function connectCache(link: RedisLink): { cache: SharedCache } & ReturnType<RedisLink['connect']> {
  const { redis, firstAttempt } = link.connect();
  redis.defineCommand('putVersioned', { lua: putScript });
  redis.defineCommand('hasEach', { lua: hasScript });
  const scripts = redis as Redis & Scripts;

  async function attempt<Reply>(keyCount: number, send: () => Promise<Reply>): Promise<Reply | undefined> {
    if (keyCount === 0) return undefined;
    await firstAttempt;
    try {
      return await send();
    } catch (error) {
      link.report(error);
      return undefined;
    }
  }

  // Learnt from the answers to puts, so it may be out of date, which costs only the next put.
  let knownEpoch = '';
  const cache: SharedCache = {
    enabled: true,
    get epoch() {
      return knownEpoch;
    },
    async get(keys) {
      const stored = await attempt(keys.length, () => redis.mgetBuffer([...keys]));
      return keys.map((_, index) => unpack(stored?.[index]));
    },
    async has(keys) {
      const found = await attempt(keys.length, () => scripts.hasEach(keys.length, [...keys]));
      return keys.map((_, index) => found?.[index] === 1);
    },
    async put(writes, { epoch = knownEpoch, keepExpiry = false } = {}) {
      const keys = [EPOCH_KEY, ...writes.map((write) => write.key)];
      const values = writes.flatMap((write) => [pack(write), Math.max(1, Math.ceil(write.ttlMs))]);
      const put = () => scripts.putVersioned(keys.length, keys, [Number(keepExpiry), epoch, ...values]);
      knownEpoch = (await attempt(writes.length, put)) ?? knownEpoch;
    },
  };
  return { cache, redis, firstAttempt };
}

function pack({ version, value }: CacheWrite): Buffer {
  const stored = Buffer.allocUnsafe(versionBytes + value.length);
  stored.set(value, stored.writeDoubleBE(version));
  return stored;
}

function unpack(stored: Buffer | null | undefined): Versioned | undefined {
  if (!stored || stored.length < versionBytes) return undefined;
  return { version: stored.readDoubleBE(), value: stored.subarray(versionBytes) };
}
