// The SQL of one commit, in the order in which it runs.

import { bulk, bulkDelete, bulkInsert, type Shape } from '../../platform/database/bulk.ts';
import { storableText } from '../../platform/database/columns.ts';
import type { Statement } from '../../platform/database/database.ts';
import { prepared } from '../../platform/database/prepared.ts';
import { encode } from '../../protocol/codec.ts';
import { traceIdOf } from '../../protocol/traceparent.ts';
import { DEFERRED, effectName } from '../../store/delivery.ts';
import { actorName } from '../../store/entries.ts';
import { mailStatements } from '../../store/mail.ts';
import { outcomeWrites } from '../../store/outcomes.ts';
import type { Advance } from '../../store/partitions.ts';
import type { CommitPlan, TimerWrite } from './commit-plan.ts';
import type { EntryWrite, EntryWrites } from './entry-writes.ts';

function entryStatements(writes: EntryWrites, advances: ReadonlyMap<number, Advance>, now: number): Statement[] {
  const address: Shape<EntryWrite> = {
    actor: ['text', (write) => write.actor],
    entry: ['text', (write) => write.entry],
  };
  const row: Shape<EntryWrite> = { ...address, value: ['bytea', (write) => write.value] };
  return [
    ...bulkInsert('hubbub.entries', writes.inserts, row),
    // An upsert always goes through the index. An update with a join would be up to the planner.
    ...bulkInsert(
      'hubbub.entries',
      writes.updates,
      row,
      'on conflict (actor, entry) do update set value = excluded.value',
    ),
    ...bulkDelete('hubbub.entries', writes.deletes, address),
    ...bulk(
      writes.changes,
      {
        partition: ['smallint', (changes) => changes.partition],
        commit_number: ['bigint', (changes) => (advances.get(changes.partition) as Advance).commitNumber + 1],
        committed_at: ['bigint', () => now],
        oldest_accepted_at: ['bigint', (changes) => changes.oldestAcceptedAt],
        change_count: ['integer', (changes) => changes.changeCount],
        sources: ['text', (changes) => changes.sources.join(' ')],
        body: ['bytea', (changes) => changes.body],
      },
      (given) =>
        prepared(`insert into hubbub.changes
        select partition, commit_number, committed_at, oldest_accepted_at, change_count, string_to_array(sources, ' '), body
        from ${given}`),
    ),
  ];
}

function consumedMailStatements({ consumedMail }: CommitPlan): Statement[] {
  return bulkDelete('hubbub.mail', consumedMail, {
    partition: ['smallint', (row) => row.partition],
    sequence: ['bigint', (row) => row.sequence],
  });
}

const whereAny = (text: string, values: readonly unknown[]): Statement[] =>
  values.length > 0 ? [{ text, params: [values] }] : [];

function timerStatements(plan: CommitPlan): Statement[] {
  const set: TimerWrite[] = [];
  const cancelled: [actor: string, name: string][] = [];
  for (const [actor, timers] of plan.timers) {
    for (const [name, timer] of timers) {
      if (timer) set.push(timer);
      else cancelled.push([actor, name]);
    }
  }
  return [
    ...whereAny('delete from hubbub.timers where actor = any($1::text[])', plan.forgottenActors),
    ...bulkDelete('hubbub.timers', cancelled, {
      actor: ['text', ([actor]) => actor],
      name: ['text', ([, name]) => name],
    }),
    ...bulkInsert(
      'hubbub.timers',
      set,
      {
        actor: ['text', (timer) => timer.actor],
        name: ['text', (timer) => timer.name],
        partition: ['smallint', (timer) => timer.partition],
        due_at: ['bigint', (timer) => timer.dueAt],
        delivery: ['bytea', (timer) => encode(timer.delivery)],
      },
      'on conflict (actor, name) do update set due_at = excluded.due_at, delivery = excluded.delivery',
    ),
    ...whereAny(
      `update hubbub.timers set due_at = due_at - ${DEFERRED} where actor = any($1::text[]) and due_at >= ${DEFERRED}`,
      plan.restoredTimers,
    ),
  ];
}

function effectStatements(plan: CommitPlan, now: number): Statement[] {
  return [
    ...whereAny('delete from hubbub.effects where id = any($1::text[])', plan.endedEffects),
    ...bulk(
      plan.retriedEffects,
      { id: ['text', (retry) => retry.id], due_at: ['bigint', (retry) => retry.dueAt] },
      (given) =>
        `update hubbub.effects e set due_at = given.due_at, failures = failures + 1 from ${given} where e.id = given.id`,
    ),
    ...bulkInsert(
      'hubbub.effects',
      plan.startedEffects,
      {
        id: ['text', ({ delivery }) => delivery.id],
        name: ['text', ({ delivery }) => effectName(delivery)],
        actor: [
          'text',
          ({ delivery }) => (delivery.kind === 'webhook' ? null : actorName(delivery.actor, delivery.key)),
        ],
        partition: ['smallint', ({ partition }) => partition],
        due_at: ['bigint', () => now],
        delivery: ['bytea', ({ delivery }) => encode(delivery)],
      },
      'on conflict do nothing',
    ),
    ...whereAny('update hubbub.effects set actor = null where actor = any($1::text[])', plan.forgottenActors),
  ];
}

function parkingStatements(plan: CommitPlan): Statement[] {
  return [
    ...whereAny('delete from hubbub.parked where sequence = any($1::bigint[])', plan.unparked),
    ...bulkInsert('hubbub.parked', plan.parked, {
      actor: ['text', (parked) => parked.actor],
      urgent: ['boolean', (parked) => parked.isUrgent],
      partition: ['smallint', (parked) => parked.item.partition],
      delivery: ['bytea', (parked) => encode(parked.item.delivery)],
    }),
  ];
}

function deadLetterStatements(plan: CommitPlan, now: number): Statement[] {
  return bulkInsert('hubbub.dead_letters', plan.deadLetters, {
    partition: ['smallint', (letter) => letter.partition],
    failed_at: ['bigint', () => now],
    code: ['text', ({ failure }) => failure.code],
    error: ['text', ({ failure }) => storableText(failure.message)],
    stack: ['text', ({ failure }) => (failure.stack ? storableText(String(failure.stack)) : null)],
    trace_id: ['text', ({ delivery }) => (delivery?.traceparent ? traceIdOf(delivery.traceparent) : null)],
    actor_type: ['text', ({ delivery }) => delivery?.actor ?? null],
    actor_key: ['text', ({ delivery }) => delivery?.key ?? null],
    message: ['text', ({ delivery }) => delivery?.message ?? null],
    delivery: ['bytea', ({ delivery }) => (delivery ? encode(delivery) : null)],
    raw: ['bytea', ({ raw }) => raw ?? null],
  });
}

export function commitStatements(
  plan: CommitPlan,
  writes: EntryWrites,
  advances: ReadonlyMap<number, Advance>,
  now: number,
): Statement[] {
  return [
    ...entryStatements(writes, advances, now),
    ...outcomeWrites([...plan.outcomes.values()]),
    ...consumedMailStatements(plan),
    ...mailStatements(plan.mail),
    ...timerStatements(plan),
    ...effectStatements(plan, now),
    ...parkingStatements(plan),
    ...deadLetterStatements(plan, now),
  ];
}
