// Compares the live tables with a whole spare copy, without holding the live projection up.

import { quoteName } from '../platform/database/columns.ts';
import type { Transaction } from '../platform/database/database.ts';
import { type Copy, dropCopy, findMeetingPoint } from '../store/copies.ts';
import { schemaOf } from '../store/copy-tables.ts';
import type { Drift } from '../store/projection-reports.ts';
import { reportDrift } from '../store/projection-reports.ts';
import { fill } from './fill.ts';
import type { Projecting } from './follow.ts';

const DRIFT_SAMPLES = 5;

async function compareTable(tx: Transaction, schema: string, table: string): Promise<Drift | undefined> {
  const rowsOf = (from: string, side: number) =>
    `select to_jsonb(whole.*) as content, ${side} as side from ${from}.${quoteName(table)} whole`;
  const differing = `${schema}."$differing"`;
  // A script, because a single statement may take no longer than the pool's timeout.
  await tx.script(
    `drop table if exists ${differing};
     create unlogged table ${differing} as select content, sum(side) as surplus
     from (${rowsOf('hubbub_app', 1)} union all ${rowsOf(schema, -1)}) both_sides group by content having sum(side) <> 0`,
  );
  const sample = (condition: string) =>
    tx.query<{ content: unknown; count: number }>(
      `select content, (select sum(abs(surplus))::bigint from ${differing} where ${condition}) as count
       from ${differing} where ${condition} limit ${DRIFT_SAMPLES}`,
    );
  const [missing, unexpected] = [await sample('surplus < 0'), await sample('surplus > 0')];
  if (missing.length + unexpected.length === 0) return undefined;
  return {
    table,
    missingCount: missing[0]?.count ?? 0,
    unexpectedCount: unexpected[0]?.count ?? 0,
    missing: missing.map(({ content }) => content),
    unexpected: unexpected.map(({ content }) => content),
  };
}

/**
 * Call it in a repeatable-read transaction. The live copy's rows and positions commit together, so the snapshot has
 * them at one point of the outbox, and the spare copy is brought to that same point.
 */
export async function verify(tx: Transaction, projecting: Projecting, live: Copy, spare: Copy) {
  const upTo = await findMeetingPoint(tx, live.id, spare.id);
  if (live.scannedTo || !upTo) return 'waiting';
  if (!(await fill(tx, projecting, spare, upTo))) return 'moved';

  await tx.query('set local statement_timeout = 0');
  const schema = schemaOf(spare.id);
  const tables = await tx.query<{ name: string }>(
    `select relname::text as name from pg_class
     where relnamespace = $1::text::regnamespace and relkind in ('r', 'p') and not relispartition order by relname`,
    [schema],
  );
  const drift: Drift[] = [];
  for (const { name } of tables) {
    const found = await compareTable(tx, schema, name);
    if (found) drift.push(found);
  }
  await reportDrift(tx, spare.projection, spare.id, drift);
  await dropCopy(tx, spare.id);
  return 'done';
}
