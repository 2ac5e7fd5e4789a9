// Moves the rows of a restore to the partitions that their keys have under another count.

import { runAll } from '../platform/database/bulk.ts';
import type { Sql, Transaction } from '../platform/database/database.ts';
import { StartupError } from '../platform/startup-error.ts';
import { decode } from '../protocol/codec.ts';
import { partitionOf } from '../protocol/partitioner.ts';
import type { Delivery } from './delivery.ts';
import { splitName } from './entries.ts';
import { posting } from './mail.ts';

const ROWS_PER_STEP = 500;

/** The rows as they were when it began. */
async function* inSteps<Row>(tx: Sql, select: string, rowsPerStep = ROWS_PER_STEP): AsyncGenerator<Row[]> {
  await tx.query(`declare moved no scroll cursor for ${select}`);
  for (;;) {
    const rows = await tx.query<Row>(`fetch ${rowsPerStep} from moved`);
    if (rows.length === 0) break;
    yield rows;
  }
  await tx.query('close moved');
}

function place(tx: Sql, table: string, rows: { address: string; partition: number }[]) {
  return tx.query(
    `update hubbub.${table} set partition = ($2::smallint[])[array_position($1::tid[], ctid)] where ctid = any($1::tid[])`,
    [rows.map(({ address }) => address), rows.map(({ partition }) => partition)],
  );
}

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

/** An outcome does not name its key, so each partition that its key could now have gets a copy, to know a repeat by. */
function spreadOutcomes(tx: Transaction, from: number, to: number): Promise<void> {
  const step = commonDivisor(from, to);
  return tx.script(
    `with gone as (delete from hubbub.outcomes returning *)
     insert into hubbub.outcomes (partition, id, hour, body)
     select distinct on (home, id) home, id, hour, body from gone, generate_series(partition % ${step}, ${to - 1}, ${step}) home
     order by home, id, hour desc`,
  );
}

/** The outcome of an event that is parked or dead will change, which no copy would follow. */
function dropCopies(tx: Sql, events: { id: string; partition: number }[], count: number) {
  return tx.query(
    `delete from hubbub.outcomes o using unnest($1::uuid[], $2::smallint[]) as event(id, home), generate_series(0, $3::int - 1) other
     where other <> home and (o.partition, o.id) = (other, event.id)`,
    [events.map(({ id }) => id), events.map(({ partition }) => partition), count],
  );
}

async function moveDeliveries(tx: Sql, table: string, count: number): Promise<void> {
  const select = `select ctid::text as address, delivery from hubbub.${table}`;
  for await (const rows of inSteps<{ address: string; delivery: Buffer | null }>(tx, select)) {
    const homes = rows.map(({ address, delivery }) => {
      const { id = '', kind, key = '' } = delivery ? decode<Delivery>(delivery) : {};
      return { address, id, kind, partition: partitionOf(key, count) };
    });
    await place(tx, table, homes);
    const events = homes.filter(({ kind }) => kind === 'event');
    await dropCopies(tx, events, count);
  }
}

async function moveTimers(tx: Sql, count: number): Promise<void> {
  const select = 'select ctid::text as address, actor from hubbub.timers';
  for await (const rows of inSteps<{ address: string; actor: string }>(tx, select)) {
    const homes = rows.map(({ address, actor }) => ({ address, partition: partitionOf(splitName(actor)[1], count) }));
    await place(tx, 'timers', homes);
  }
}

/** A row's messages may now belong to several partitions. They are sent again, in their order. */
async function moveMail(tx: Sql, count: number): Promise<void> {
  const select = 'select partition, sequence, deliveries from hubbub.mail order by sequence';
  for await (const rows of inSteps<{ partition: number; sequence: number; deliveries: Buffer }>(tx, select, 16)) {
    const homes = rows
      .flatMap(({ deliveries }) => decode<Delivery[]>(deliveries))
      .map((delivery) => ({ delivery, partition: partitionOf(delivery.key, count) }));
    await tx.query('delete from hubbub.mail where partition = any($1::smallint[]) and sequence = any($2::bigint[])', [
      rows.map(({ partition }) => partition),
      rows.map(({ sequence }) => sequence),
    ]);
    await runAll(
      tx,
      posting(
        homes.map(({ delivery }) => delivery),
        count,
      ).statements,
    );
    const redriven = homes.filter(({ delivery }) => delivery.kind === 'event');
    await dropCopies(
      tx,
      redriven.map(({ delivery, partition }) => ({ id: delivery.id, partition })),
      count,
    );
  }
}

export async function repartition(tx: Transaction, from: number, to: number): Promise<void> {
  // Its markers are in the old partitions, and would pass too early in the new ones.
  if ((await tx.query("select from hubbub.erasures where step = 'log'")).length > 0) {
    throw new StartupError('The export was made as an erasure began.', 'Let that erasure finish, and export again.');
  }
  await spreadOutcomes(tx, from, to);
  for (const table of ['effects', 'parked', 'dead_letters']) await moveDeliveries(tx, table, to);
  await moveTimers(tx, to);
  await moveMail(tx, to);
}
