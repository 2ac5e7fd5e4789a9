import { execFileSync } from 'node:child_process';
import { brotliDecompressSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { runSql } from '../../loadtest/lab/services.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import { splitName } from '../../store/entries.ts';
import { command, install, restore, slowService } from '../support/export-scene.ts';
import { checkStored, RELEASES, readStored, storedPath } from '../support/stored.ts';

vi.setConfig({ testTimeout: 240_000 });

test.each(RELEASES)(
  'the Postgres database of release %s opens whole, once a gap in its log is adopted',
  async (release) => {
    const service = await slowService();
    const copy = await install('postgres', { SERVICE_URL: service.url });
    const url = copy.env.DATABASE_URL;
    execFileSync('psql', ['-qv', 'ON_ERROR_STOP=1', url], {
      input: brotliDecompressSync(readStored(release, 'postgres.sql.br')),
    });
    expect((await command(copy, ['adopt-log'])).stdout).toContain('already fits');

    // As a node leaves it that ran on while its database was restored.
    await runSql(
      url,
      `update hubbub.log set first_offset = first_offset + 1000
     from hubbub.partitions p where p.partition = log.partition and first_offset >= next_offset`,
    );
    expect(await command(copy, ['start'])).toMatchObject({ code: 1, stderr: expect.stringContaining('does not have') });
    expect((await command(copy, ['adopt-log', '--yes'])).code).toBe(0);
    await checkStored(copy, service, release, 'postgres');
  },
);

test.each(RELEASES)(
  'the export of release %s opens whole, and takes the migrations that came later',
  async (release) => {
    const service = await slowService();
    const copy = await install('postgres', { SERVICE_URL: service.url, LIBRARY: 'later' });
    await restore(copy, storedPath(release, 'export.jsonl.gz'));
    await checkStored(copy, service, release, 'postgres');
    expect(await runSql(copy.env.DATABASE_URL, 'select name from hubbub_app.shelves')).toEqual([{ name: 'seeded' }]);
  },
);

test('an export goes from 4 partitions to 6 with its waiting work, its event ids and its idempotency keys', async () => {
  const service = await slowService();
  const copy = await install('cluster', { SERVICE_URL: service.url, CONFIG: '{"partitions":6,"processorWorkers":3}' });
  const release = RELEASES.at(-1);
  const restored = await command(copy, ['restore', '--repartition', storedPath(release, 'export.jsonl.gz')]);
  expect(restored.code, restored.stderr).toBe(0);

  const rowsOf = (text) => runSql(copy.env.DATABASE_URL, text);
  const placed = await rowsOf(
    ['timers', 'effects', 'parked'].map((table) => `select actor, partition from hubbub.${table}`).join(' union all '),
  );
  expect(placed.length).toBeGreaterThan(2);
  expect(placed.map(({ partition }) => partition)).toEqual(
    placed.map(({ actor }) => partitionOf(splitName(actor)[1], 6)),
  );
  // A table that joins these needs its step in store/repartition.ts, unless exports leave it out or it is another topic's.
  const tables = await rowsOf(
    `select table_name from information_schema.columns where table_schema = 'hubbub' and column_name = 'partition' order by 1`,
  );
  expect(tables.map((row) => row.table_name).join(' ')).toBe(
    'changes consumer_positions dead_letters effects log mail outcomes parked partitions projection_positions timers',
  );
  await checkStored(copy, service, release, 'postgres');
});
