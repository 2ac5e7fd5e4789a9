// Flooding by one user, and the rate of comments under one target. Both count in Redis, or else on this node.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { type Check, type NodeServices, Problem } from '../../../index.ts';
import { perNode } from '../../common/index.ts';
import { tokenize } from '../../common/tokens.ts';
import { isStaff } from '../../targets/access.ts';
import { addHold, stampsOf } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';

const HOUR_MS = 3_600_000;
const REMEMBERED = 100_000;

export interface PaceSettings {
  perHour: number;
  repeats: number;
  repeatsWithinMs: number;
}

interface Attempt {
  /** The same for a user's texts that read alike. */
  textKey: string;
  target: string;
  /** The same for a retry, which is no repeat. */
  envelopeId: string;
  now: number;
}

/** When the comment may show. Both are 0 for one that passes at once. */
type Answer = [floodEndsAt: number, releaseAt: number];

// A target's hour opens with its first comment. Those past its limit take up the next hours' places, evenly spread.
const COUNT = `
local envelopeId, now, perHour, repeats, withinMs = ARGV[1], ARGV[2] + 0, ARGV[3] + 0, ARGV[4] + 0, ARGV[5] + 0
if redis.call('SISMEMBER', KEYS[1], envelopeId) == 0 then
  local seen = redis.call('SCARD', KEYS[1])
  if seen >= repeats then return { now + redis.call('PTTL', KEYS[1]), 0 } end
  redis.call('SADD', KEYS[1], envelopeId)
  if seen == 0 then redis.call('PEXPIRE', KEYS[1], withinMs) end
end
local packed = redis.call('GET', KEYS[2])
local openedAt, taken = unpack(packed and cmsgpack.unpack(packed) or { now, 0 })
local hours = math.max(0, math.floor((now - openedAt) / ${HOUR_MS}))
openedAt, taken = openedAt + hours * ${HOUR_MS}, math.max(0, taken - hours * perHour)
local dueAt = openedAt + math.floor(taken * ${HOUR_MS} / perHour)
redis.call('SET', KEYS[2], cmsgpack.pack({ openedAt, taken + 1 }), 'PX', dueAt - openedAt + 2 * ${HOUR_MS})
return { 0, taken < perHour and 0 or dueAt }`;

function localCounter({ perHour, repeats, repeatsWithinMs }: PaceSettings) {
  const texts = new LRUCache<string, { endsAt: number; envelopeIds: Set<string> }>({ max: REMEMBERED });
  const targets = new LRUCache<string, [openedAt: number, taken: number]>({ max: REMEMBERED });
  return ({ textKey, target, envelopeId, now }: Attempt): Answer => {
    let seen = texts.get(textKey);
    if (!seen || seen.endsAt <= now) seen = { endsAt: now + repeatsWithinMs, envelopeIds: new Set() };
    if (!seen.envelopeIds.has(envelopeId) && seen.envelopeIds.size >= repeats) return [seen.endsAt, 0];
    seen.envelopeIds.add(envelopeId);
    texts.set(textKey, seen);

    let [openedAt, taken] = targets.get(target) ?? [now, 0];
    const hours = Math.max(0, Math.floor((now - openedAt) / HOUR_MS));
    openedAt += hours * HOUR_MS;
    taken = Math.max(0, taken - hours * perHour);
    targets.set(target, [openedAt, taken + 1]);
    return [0, taken < perHour ? 0 : openedAt + Math.floor((taken * HOUR_MS) / perHour)];
  };
}

function counterOn({ redis }: NodeServices, settings: PaceSettings): (attempt: Attempt) => Promise<Answer> {
  const countLocally = localCounter(settings);
  if (!redis) return async (attempt) => countLocally(attempt);
  redis.defineCommand('countComment', { numberOfKeys: 2, lua: COUNT });
  const countShared: (...values: (string | number)[]) => Promise<Answer> = Reflect.get(redis, 'countComment').bind(
    redis,
  );
  const { perHour, repeats, repeatsWithinMs } = settings;
  return (attempt) => {
    // Always counted here too, so that an outage does not start from nothing.
    const local = countLocally(attempt);
    const { textKey, target, envelopeId, now } = attempt;
    const keys = [`comments:text:${textKey}`, `comments:rate:${target}`];
    return countShared(...keys, envelopeId, now, perHour, repeats, repeatsWithinMs).catch(() => local);
  };
}

export function checkPace(settings: PaceSettings): Check {
  const counterOf = perNode((node) => counterOn(node, settings));
  return (event, { node, caller, envelopeId }) => {
    if (event.actor !== thread || event.message !== 'post' || isStaff(caller)) return;
    const { target, text, isBackdated } = event.payload as { target: string; text: string; isBackdated: boolean };
    if (isBackdated) return;
    const now = Math.floor(node.clock());
    const textKey = hash('sha1', `${caller.id}\0${tokenize(text).join('')}`, 'base64url');
    return counterOf(node)({ textKey, target, envelopeId, now }).then(([floodEndsAt, releaseAt]) => {
      if (floodEndsAt > 0) {
        const options = { field: 'body.text', retryAfterSeconds: (floodEndsAt - now) / 1000 };
        throw new Problem(429, 'flooding', `You have posted this text ${settings.repeats} times already.`, options);
      }
      if (releaseAt === 0) return;
      stampsOf(event).releaseAt = releaseAt;
      addHold(event, 'rate');
    });
  };
}
