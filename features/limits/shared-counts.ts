import { Batcher, type NodeServices } from '../../index.ts';
import { type Answer, type Charge, FREE_RETRIES, type Limit } from './local-counts.ts';
import { DAY_MS } from './settings.ts';

const CALLS = { maxWeight: 500, maxWaiting: 200 };
const REST_AFTER_FAILURE_MS = 1000;
/** The braces keep every key in one slot of a Redis cluster. */
const PREFIX = '{limits}:';

// Redis has only a wall clock, which also expires its keys. So time here is what the nodes have seen pass, and a
// limit's tallies are in two hashes, of which the older is dropped once its longest window has passed.
// ARGV: this node's time if it knows it, the limits, and the requests. Both name keys by their index in KEYS.
const COUNT = `
local limits, time = cjson.decode(ARGV[2]), redis.call('TIME')
local wall, last = time[1] * 1000 + math.floor(time[2] / 1000), redis.call('HMGET', KEYS[1], 'now', 'wall')
local now = tonumber(last[1]) or 0
now = math.max(now, tonumber(ARGV[1]) or now + wall - (tonumber(last[2]) or wall))
redis.call('HSET', KEYS[1], 'now', now, 'wall', wall)

local changed = {}
for _, limit in ipairs(limits) do
  limit.newer, limit.older, limit.held = KEYS[limit.at], KEYS[limit.at + 1], changed[KEYS[limit.at]] or {}
  changed[limit.newer] = limit.held
  local turnedAt = tonumber(redis.call('HGET', KEYS[1], limit.newer))
  if not turnedAt or now - turnedAt >= limit.keptMs then
    redis.call('UNLINK', limit.older)
    if redis.call('EXISTS', limit.newer) == 1 then redis.call('RENAME', limit.newer, limit.older) end
    redis.call('HSET', KEYS[1], limit.newer, now)
  end
end

local function read(limit, key)
  if limit.held[key] then return limit.held[key] end
  local packed = redis.call('HGET', limit.newer, key) or redis.call('HGET', limit.older, key)
  return packed and cmsgpack.unpack(packed) or {}
end

local function take(charges)
  local longest = { refusal = { 0 }, queue = { 0, 0, 0, 0 } }
  for at, charge in ipairs(charges) do
    local limit = limits[charge.limit]
    charge.retries = charge.retry and tonumber(redis.call('GET', KEYS[charge.retry]))
    if (charge.retries or 0) == 0 then
      local held = read(limit, charge.key)
      charge.tallies = {}
      for index, window in ipairs(limit.windows) do
        local endsAt, count = unpack(held[index] or { 0, 0 })
        local passed = math.max(0, math.floor((now - endsAt) / window.lengthMs) + 1)
        endsAt, count = endsAt + passed * window.lengthMs, count - passed * window.most
        if count <= 0 then endsAt, count = now + window.lengthMs, 0 end
        local waitMs = endsAt - now + math.floor((count / window.most - 1) * window.lengthMs)
        if count >= window.most and waitMs > longest[limit.kind][1] then
          longest[limit.kind] = { waitMs, at - 1, index - 1, 0 }
        end
        charge.tallies[index] = { endsAt, count + 1 }
      end
    end
  end
  if longest.refusal[1] > 0 then return longest.refusal end

  local answer = longest.queue
  for at, charge in ipairs(charges) do
    local limit, retryKey = limits[charge.limit], KEYS[charge.retry]
    if charge.tallies then
      answer[4], limit.held[charge.key] = answer[4] + 2 ^ (at - 1), charge.tallies
      if retryKey and not charge.retries then redis.call('SET', retryKey, ${FREE_RETRIES}, 'PX', limit.freeRetryMs) end
    else
      redis.call('DECR', retryKey)
    end
  end
  return answer
end

local function giveBack(charges)
  for _, charge in ipairs(charges) do
    local limit = limits[charge.limit]
    limit.held[charge.key] = read(limit, charge.key)
    for _, tally in ipairs(limit.held[charge.key]) do tally[2] = math.max(0, tally[2] - 1) end
    if charge.retry then redis.call('DEL', KEYS[charge.retry]) end
  end
  return 0
end

local answers = { now }
for at, request in ipairs(cjson.decode(ARGV[3])) do
  answers[at + 1] = (request.isGivenBack and giveBack or take)(request.charges)
end
for name, held in pairs(changed) do
  for key, tallies in pairs(held) do redis.call('HSET', name, key, cmsgpack.pack(tallies)) end
  -- Only for a limit that is no longer used.
  redis.call('PEXPIRE', name, ${7 * DAY_MS})
end
return answers`;

interface Request {
  charges: readonly Charge[];
  isGivenBack?: boolean;
}

function toArguments(requests: readonly Request[]): [keys: string[], limits: string, requests: string] {
  const keys = [`${PREFIX}clock`];
  const limits: Limit[] = [];
  const named = requests.map(({ charges, isGivenBack }) => ({
    isGivenBack,
    charges: charges.map(({ limit, key, retryKey }) => ({
      limit: limits.indexOf(limit) + 1 || limits.push(limit),
      key,
      retry: retryKey && keys.push(`${PREFIX}${limit.name}:retry:${retryKey}`),
    })),
  }));
  const described = limits.map(({ name, windows, freeRetryMs, refuse }) => ({
    ...{ windows, freeRetryMs, kind: refuse ? 'refusal' : 'queue' },
    keptMs: refuse ? windows.at(-1)?.lengthMs : DAY_MS,
    at: keys.push(`${PREFIX}${name}:newer`, `${PREFIX}${name}:older`) - 1,
  }));
  return [keys, JSON.stringify(described), JSON.stringify(named)];
}

/** Counts in Redis, with one call for all the requests that arrive together. It answers undefined while Redis is away. */
export function sharedCounts({ elapsed, logger }: NodeServices, redis: NonNullable<NodeServices['redis']>) {
  redis.defineCommand('countCharges', { lua: COUNT });
  const count: (...values: unknown[]) => Promise<[now: number, ...Answer[]]> = Reflect.get(redis, 'countCharges');
  /** How far the shared time is ahead of this node's. */
  let leadMs: number | undefined;
  let restsUntil = Number.NEGATIVE_INFINITY;

  return new Batcher<Request, Answer | undefined>(CALLS, async (requests) => {
    if (elapsed() < restsUntil) return [];
    const [keys, ...values] = toArguments(requests);
    try {
      const ownTime = leadMs === undefined ? '' : Math.floor(elapsed() + leadMs);
      const [now, ...answers] = await count.call(redis, keys.length, keys, ownTime, values);
      leadMs = Math.max(leadMs ?? Number.NEGATIVE_INFINITY, now - elapsed());
      return answers;
    } catch (error) {
      // Never the error itself, which carries the command's arguments.
      if (restsUntil < elapsed() - 60_000)
        logger.warn({ reason: (error as Error).message }, 'rate limits are counted on this node alone');
      restsUntil = elapsed() + REST_AFTER_FAILURE_MS;
      return [];
    }
  });
}
