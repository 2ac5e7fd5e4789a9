import { storableText } from '../../platform/database/columns.ts';
import type { Sql } from '../../platform/database/database.ts';
import { childEnvelopeId } from '../../protocol/ids.ts';
import { type Delivery, effectName, type Item, type ResultPayload } from '../../store/delivery.ts';
import { LONGEST_BACKOFF_MS, loadOpenJobs } from '../../store/effects.ts';
import type { CommitPlan } from '../commits/commit-plan.ts';
import { type Attempt, TIMEOUT } from '../effects/call-effect.ts';
import type { EffectTable } from '../effects/effect-runner.ts';

function resultOf({ job, value, error }: Attempt, now: number): Delivery {
  const { id, payload: input } = job.delivery;
  const failure = error && { message: storableText(String(error.message)), timedOut: error.name === TIMEOUT };
  const payload: ResultPayload = { effectId: id, input, value, failure };
  return {
    ...job.delivery,
    kind: 'result',
    id: childEnvelopeId(id, error ? 'failed' : 'done'),
    payload,
    acceptedAt: now,
  };
}

/**
 * Turns ended attempts into retries, dead letters and results. An attempt counts only if its row is as it was when
 * the call began: another owner may have ended it since, and a lost COMMIT may have gone through.
 */
export async function readAttempts(
  sql: Sql,
  attempts: readonly Attempt[],
  effects: EffectTable,
  now: number,
  plan: CommitPlan,
): Promise<Item[]> {
  if (attempts.length === 0) return [];
  const open = await loadOpenJobs(
    sql,
    attempts.map(({ job }) => job.delivery.id),
  );

  return attempts.flatMap((attempt): Item[] => {
    const { delivery, partition, failures } = attempt.job;
    const { error } = attempt;
    const row = open.get(delivery.id);
    const effect = effects.get(effectName(delivery));
    if (row?.failures !== failures) return [];
    if (effect && error && error.name !== 'FinalError' && failures < effect.retries) {
      const waitMs = Math.min(effect.backoffMs * 2 ** failures, LONGEST_BACKOFF_MS) * (1 - Math.random() / 2);
      plan.retriedEffects.push({ id: delivery.id, dueAt: now + Math.round(waitMs) });
      return [];
    }
    plan.endedEffects.push(delivery.id);
    const isOrphan = !row.hasActor || delivery.isOrphan === true;
    if (error) {
      const cause = error.cause instanceof Error ? ` (${error.cause.message})` : '';
      const failure = { code: 'effect_failed', message: error.message + cause, stack: error.stack } as const;
      plan.deadLetters.push({ partition, delivery: { ...delivery, isOrphan }, failure });
    }
    return isOrphan || (error && delivery.hasFailed)
      ? []
      : [{ delivery: resultOf(attempt, now), partition, from: 'effect' }];
  });
}
