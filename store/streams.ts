// hubbub.streams and hubbub.consumer_positions: how far each consumer has read, and what keeps a stream from moving.

import { storableText } from '../platform/database/columns.ts';
import type { Database, Sql, Statement } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';

export type StreamName = `${'consumer' | 'sink'}/${string}`;

export async function noteProblem(sql: Sql, name: StreamName, problem: string | undefined): Promise<void> {
  await sql.query(
    `insert into hubbub.streams as known (name, problem) values ($1, $2)
     on conflict (name) do update set problem = $2 where known.problem is distinct from $2`,
    [name, problem === undefined ? null : storableText(problem)],
  );
}

export async function loadProblems(sql: Sql): Promise<Map<StreamName, string | null>> {
  const rows = await sql.query<{ name: StreamName; problem: string | null }>(
    'select name, problem from hubbub.streams',
  );
  return new Map(rows.map(({ name, problem }) => [name, problem]));
}

export interface TopicExtent {
  id: string;
  starts: number[];
  ends: number[];
}

/**
 * Gives each partition's next offset, or nothing if the offsets belong to another topic. `firstOffsets` count only for
 * a new consumer: a partition that is added later is read from its start.
 */
export function claimTopic(db: Database, consumer: string, { id, starts, ends }: TopicExtent, firstOffsets: number[]) {
  return db.transaction(async (tx): Promise<number[] | undefined> => {
    const [claimed] = await tx.query<{ topicId: string }>(
      `insert into hubbub.streams as known (name, topic_id) values ($1, $2)
       on conflict (name) do update set topic_id = coalesce(known.topic_id, $2) returning topic_id as "topicId"`,
      [`consumer/${consumer}`, id],
    );
    if (claimed?.topicId !== id) return undefined;
    const known = await tx.query<{ offset: number }>(
      'select next_offset as "offset" from hubbub.consumer_positions where consumer = $1 order by partition',
      [consumer],
    );
    const added = (known.length === 0 ? firstOffsets : starts).slice(known.length);
    await tx.query(
      `insert into hubbub.consumer_positions (consumer, partition, next_offset, end_offset)
       select $1, $2::integer + number - 1, first, last from unnest($3::bigint[], $4::bigint[]) with ordinality as given(first, last, number)`,
      [consumer, known.length, added, ends.slice(known.length)],
    );
    return [...known.map(({ offset }) => offset), ...added];
  });
}

export interface ConsumerAdvance {
  partition: number;
  fromOffset: number;
  nextOffset: number;
  endOffset: number;
  reachedAt: number | undefined;
}

/** Fails its commit unless every partition still stands at `fromOffset`. */
export function advanceConsumer(consumer: string, advances: readonly ConsumerAdvance[]): Statement {
  const sorted = advances.toSorted((one, other) => one.partition - other.partition);
  const columns = ['partition', 'fromOffset', 'nextOffset', 'endOffset', 'reachedAt'] as const;
  return {
    text: prepared(
      'select hubbub.advance_consumer($1, $2::integer[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])',
    ),
    params: [consumer, ...columns.map((column) => sorted.map((advance) => advance[column] ?? null))],
  };
}

/** The time before which these consumers' records have all had their turns. One snapshot sees each record somewhere. */
export async function loadConsumedUpTo(sql: Sql, consumers: readonly string[]): Promise<number> {
  if (consumers.length === 0) return Number.POSITIVE_INFINITY;
  const [row] = await sql.query<{ time: number }>(
    prepared(`select least(min(coalesce(reached_at, 0)), (select min(oldest_record_at) - 1 from hubbub.mail)) as time
     from unnest($1::text[]) as known(consumer) left join hubbub.consumer_positions using (consumer)`),
    [consumers],
  );
  return row?.time ?? 0;
}

export interface ConsumerProgress {
  consumer: string;
  nextOffsets: number[];
  lagRecords: number;
  reachedAt: number;
}

export async function loadConsumerProgress(sql: Sql): Promise<Map<string, ConsumerProgress>> {
  const rows = await sql.query<ConsumerProgress>(
    `select consumer, array_agg(next_offset::float8 order by partition) as "nextOffsets",
       sum(greatest(0, end_offset - next_offset)) as "lagRecords", min(reached_at) as "reachedAt"
     from hubbub.consumer_positions group by consumer`,
  );
  return new Map(rows.map((row) => [row.consumer, row]));
}
