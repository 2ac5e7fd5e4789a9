import type { Sql } from '../../platform/database/database.ts';
import { prepared } from '../../platform/database/prepared.ts';
import type { LogRecord, PartitionRecords } from '../../platform/log/log.ts';

const pageRows = 500;
const pageBytes = 1024 * 1024;
const lengthBytes = 4;

/** What one append added to one partition. */
export interface LogRow {
  partition: number;
  firstOffset: number;
  recordCount: number;
  records: Buffer;
}

export function packRow(partition: number, firstOffset: number, values: readonly Buffer[]): LogRow {
  const records = Buffer.allocUnsafe(values.reduce((size, value) => size + lengthBytes + value.length, 0));
  let at = 0;
  for (const value of values) {
    at = records.writeUInt32BE(value.length, at);
    records.set(value, at);
    at += value.length;
  }
  return { partition, firstOffset, recordCount: values.length, records };
}

export function unpackRow({ firstOffset, records }: LogRow): LogRecord[] {
  const unpacked: LogRecord[] = [];
  for (let at = 0; at < records.length; ) {
    const start = at + lengthBytes;
    at = start + records.readUInt32BE(at);
    unpacked.push({ offset: firstOffset + unpacked.length, value: records.subarray(start, at) });
  }
  return unpacked;
}

export async function insertRows(db: Sql, rows: readonly LogRow[]): Promise<void> {
  await db.query(
    prepared(`insert into hubbub.log (partition, first_offset, record_count, records)
     select * from unnest($1::integer[], $2::bigint[], $3::integer[], $4::bytea[])`),
    [
      rows.map((row) => row.partition),
      rows.map((row) => row.firstOffset),
      rows.map((row) => row.recordCount),
      rows.map((row) => row.records),
    ],
  );
}

/** For each partition, the offset that its next record gets. */
export async function selectEnds(db: Sql, partitionCount: number): Promise<number[]> {
  const rows = await db.query<{ next: number | null }>(
    prepared(`select (select first_offset + record_count from hubbub.log
             where partition = wanted order by first_offset desc limit 1) as next
     from generate_series(0, $1::integer - 1) as wanted order by wanted`),
    [partitionCount],
  );
  return rows.map((row) => row.next ?? 0);
}

/** A bounded run of rows, starting with the one that holds `offset`. Empty if that row is gone. */
export function selectPage(db: Sql, partition: number, offset: number): Promise<LogRow[]> {
  return db.query<LogRow>(
    `select partition, first_offset as "firstOffset", record_count as "recordCount", records
     from (
       select *, sum(octet_length(records)) over (order by first_offset) - octet_length(records) as bytes_before
       from (
         select * from hubbub.log
         where partition = $1
           and first_offset >= (select max(first_offset) from hubbub.log where partition = $1 and first_offset <= $2)
         order by first_offset limit ${pageRows}
       ) as candidates
     ) as measured
     where bytes_before < ${pageBytes} order by first_offset`,
    [partition, offset],
  );
}

export async function* readRowsFrom(offsets: readonly number[], db: Sql): AsyncGenerator<PartitionRecords> {
  for (const [partition, first] of offsets.entries()) {
    for (let next = first; ; ) {
      const records = (await selectPage(db, partition, next)).flatMap(unpackRow).filter(({ offset }) => offset >= next);
      if (records.length === 0) break;
      yield { partition, records };
      next += records.length;
    }
  }
}

/** Keeps the row that holds each offset or, at the end of a partition, its last row, which tells where it ends. */
export async function deleteRowsBefore(db: Sql, offsets: readonly number[]): Promise<void> {
  await db.query(
    prepared(`delete from hubbub.log where ctid = any(array(
       select passed.ctid from unnest($1::bigint[]) with ordinality as given(applied, position), lateral (
         select ctid from hubbub.log where partition = position - 1 and first_offset <= applied
         order by first_offset desc offset 1) passed))`),
    [offsets],
  );
}

/** A node that ran on while its database was restored leaves a gap before what it appended next. */
export async function findUnappliedOffsets(sql: Sql, ends: readonly number[]): Promise<number[]> {
  const rows = await sql.query<{ offset: number | null }>(
    `select (select greatest(first_offset, next_offset) from hubbub.log
       where partition = p.partition and first_offset + record_count > next_offset order by first_offset limit 1) as "offset"
     from hubbub.partitions p order by partition`,
  );
  return rows.map(({ offset }, partition) => offset ?? ends[partition] ?? 0);
}
