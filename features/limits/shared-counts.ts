import type { NodeServices } from '../../index.ts';
import { type Charge, FREE_RETRIES, type LocalCounts, OVERALL, type Refusal } from './local-counts.ts';
import { DAY_MS, type Policy } from './settings.ts';

const CHARGES_PER_CALL = 500;
const REST_AFTER_FAILURE_MS = 1000;

// KEYS: the overall tally, then for each charge its user's tallies and its free retries.
// ARGV: the policy, then for each charge its allowance's name and whether it has a key.
// Gives each charge's window and wait. A wait of 0 lets it pass.
const TAKE = `
-- Redis's clock, since the nodes' own may differ by more than the shortest window.
local time, policy = redis.call('TIME'), cjson.decode(ARGV[1])
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function read(key)
  local packed = redis.call('GET', key)
  return packed and cmsgpack.unpack(packed) or {}
end

local function takeFrom(key, windows)
  local tallies, full, waitMs = read(key), 0, 0
  for index, window in ipairs(windows) do
    local tally = tallies[index]
    if not tally or tally[1] <= now then tally = { now + window.lengthMs, 0 } end
    if tally[2] >= window.limit and tally[1] - now > waitMs then full, waitMs = index - 1, tally[1] - now end
    tallies[index] = { tally[1], tally[2] + 1 }
  end
  if waitMs == 0 then redis.call('SET', key, cmsgpack.pack(tallies), 'PX', ${DAY_MS}) end
  return full, waitMs
end

local overall, answers = read(KEYS[1]), {}
if (overall[1] or 0) <= now then overall = { now + 1000, 0 } end
for at = 2, #KEYS, 2 do
  local allowance, hasKey = policy.allowances[ARGV[at]], ARGV[at + 1] == '1'
  local window, waitMs = 0, 0
  if overall[2] >= policy.overallPerSecond then
    window, waitMs = ${OVERALL}, overall[1] - now
  elseif allowance then
    local retries = hasKey and tonumber(redis.call('GET', KEYS[at + 1]))
    if retries and retries > 0 then
      redis.call('DECR', KEYS[at + 1])
    else
      window, waitMs = takeFrom(KEYS[at], allowance.windows)
      if hasKey and waitMs == 0 and not retries then
        redis.call('SET', KEYS[at + 1], ${FREE_RETRIES}, 'PX', allowance.freeRetryMs)
      end
    end
  end
  if waitMs == 0 then overall[2] = overall[2] + 1 end
  answers[at / 2] = { window, waitMs }
end
redis.call('SET', KEYS[1], cmsgpack.pack(overall), 'PX', 2000)
return answers`;

interface Waiting {
  charge: Charge;
  answer(refusal: Refusal | undefined): void;
}

/** Counts in Redis, with one call for all the writes that arrive together. While Redis is away, the node's own. */
export class SharedCounts {
  readonly #node: NodeServices;
  readonly #take: (keyCount: number, values: (string | number)[]) => Promise<Refusal[]>;
  readonly #policyJson: string;
  readonly #local: LocalCounts;
  readonly #waiting: Waiting[] = [];
  #isDraining = false;
  #restsUntil = 0;

  constructor(node: NodeServices, redis: NonNullable<NodeServices['redis']>, policy: Policy, local: LocalCounts) {
    redis.defineCommand('takeAllowances', { lua: TAKE });
    this.#take = Reflect.get(redis, 'takeAllowances').bind(redis);
    this.#node = node;
    this.#policyJson = JSON.stringify(policy);
    this.#local = local;
  }

  take(charge: Charge): Promise<Refusal | undefined> {
    if (!this.#isDraining) setImmediate(() => void this.#drain());
    this.#isDraining = true;
    return new Promise((answer) => this.#waiting.push({ charge, answer }));
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.splice(0, CHARGES_PER_CALL);
      const answers = performance.now() < this.#restsUntil ? undefined : await this.#ask(batch);
      const now = this.#node.clock();
      for (const [index, { charge, answer }] of batch.entries()) {
        const shared = answers?.[index];
        if (shared && shared[1] > 0) {
          answer(shared);
          continue;
        }
        // What Redis lets pass is counted here too, so that an outage gives nobody a fresh allowance on this node.
        const local = this.#local.take(charge, now);
        answer(shared ? undefined : local);
      }
    }
    this.#isDraining = false;
  }

  async #ask(batch: readonly Waiting[]): Promise<Refusal[] | undefined> {
    const keys = ['limits:overall'];
    const values: (string | number)[] = [this.#policyJson];
    for (const { charge } of batch) {
      const name = charge.allowance?.name ?? '';
      keys.push(`limits:${name}:${charge.userId}`, `limits:retries:${charge.envelopeId ?? ''}`);
      values.push(name, Number(charge.envelopeId !== undefined));
    }
    try {
      return await this.#take(keys.length, [...keys, ...values]);
    } catch (error) {
      // Never the error itself, which carries the command's arguments.
      if (this.#restsUntil < performance.now() - 60_000)
        this.#node.logger.warn({ reason: (error as Error).message }, 'rate limits are counted on this node alone');
      this.#restsUntil = performance.now() + REST_AFTER_FAILURE_MS;
      return undefined;
    }
  }
}
