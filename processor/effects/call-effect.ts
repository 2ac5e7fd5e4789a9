// One attempt of one call, which may carry several requests.

import { type Effect, type EffectRequest, FinalError } from '../../api/define-effect.ts';
import { preciseNow } from '../../platform/clock.ts';
import { toError } from '../../platform/errors.ts';
import { childTraceparent, type SpanRecord } from '../../platform/telemetry/spans.ts';
import { encode } from '../../protocol/codec.ts';
import { MAX_ENVELOPE_BYTES } from '../../protocol/envelope.ts';
import { findFault } from '../../protocol/plain-data.ts';
import { isSampled } from '../../protocol/traceparent.ts';
import { effectName } from '../../store/delivery.ts';
import type { Job } from '../../store/effects.ts';
import type { EffectMarks } from './effect-marks.ts';

export interface Attempt {
  job: Job;
  value?: unknown;
  error?: Error;
  span?: SpanRecord;
}

export const TIMEOUT = 'TimeoutError';

function unstorable(value: unknown): Error | undefined {
  const fault = findFault(value);
  if (fault) return new FinalError(`The effect's result${fault.path} ${fault.problem}.`);
  if (encode(value).length <= MAX_ENVELOPE_BYTES) return undefined;
  return new FinalError(`The effect's result is over ${MAX_ENVELOPE_BYTES} bytes.`);
}

async function runWithTimeout(
  effect: Effect<unknown, unknown>,
  requests: EffectRequest<unknown>[],
  marks: EffectMarks,
) {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  // A race, because the adopter's function may ignore the signal.
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const error = Object.assign(new Error(`The call took over ${effect.timeoutMs} ms.`), { name: TIMEOUT });
      reject(error);
      controller.abort(error);
    }, effect.timeoutMs).unref();
  });
  try {
    const running = marks.run(requests[0]?.key ?? '', () => effect.runAll(requests, controller.signal));
    const results = await Promise.race([running, timeout]);
    if (results?.length === requests.length) return results;
    throw new FinalError(`The effect must give one result for each of its ${requests.length} requests.`);
  } catch (error) {
    return requests.map(() => toError(error));
  } finally {
    clearTimeout(timer);
  }
}

/** Never rejects. */
export async function callEffect(
  effect: Effect<unknown, unknown>,
  jobs: readonly Job[],
  marks: EffectMarks,
): Promise<Attempt[]> {
  const startedAt = preciseNow();
  const requests = jobs.map(({ delivery: { payload, id, key, traceparent }, failures }) => ({
    input: structuredClone(payload),
    key: id,
    attempt: failures + 1,
    actorKey: key,
    traceparent: isSampled(traceparent) ? childTraceparent(traceparent) : traceparent,
  }));
  const results = await runWithTimeout(effect, requests, marks);
  const endedAt = preciseNow();

  return jobs.map((job, index) => {
    const result = results[index];
    const error = result instanceof Error ? result : unstorable(result);
    const attempt: Attempt = error ? { job, error } : { job, value: result };
    const parent = job.delivery.traceparent;
    if (isSampled(parent)) {
      attempt.span = {
        name: `effect ${effectName(job.delivery)}`,
        kind: 'client',
        parent,
        self: requests[index]?.traceparent,
        startedAt,
        endedAt,
        attributes: { 'hubbub.attempt': job.failures + 1 },
        errorCode: error?.name,
      };
    }
    return attempt;
  });
}
