import pg from 'pg';
import { expect, test } from 'vitest';
import { eventually, isCluster, unique } from '../support/hubbub.ts';
import { scrape, useOperator } from '../support/operator.ts';

// Both projections share one worker.
const { hubbub, ask, sql, admin, command, driftOf, projectionBecomes } = useOperator();

async function expectTotalsToFlow() {
  const name = unique();
  for (const total of [1, 2, 3]) {
    await ask('ledger', name, 'add', { names: [name], amount: 1 });
    await eventually(async () => expect((await hubbub.second.get(`/totals/${name}`)).body.total).toBe(total));
  }
}

const expectSum = (ledger, total) =>
  eventually(async () => expect(await sql('select total from sums where ledger = $1', ledger)).toEqual([{ total }]));

test('a projection that throws shows its error and lag, holds up no other, and catches up', async () => {
  const ledger = unique();
  await ask('ledger', ledger, 'add', { names: ['throw'], amount: 13 });
  await projectionBecomes('shadow', { error: 'an unlucky amount' });
  await expectTotalsToFlow();
  const { lagChanges, lagSeconds } = await admin('projections/shadow');
  expect(lagChanges).toBeGreaterThan(0);
  expect(lagSeconds).toBeGreaterThan(0);
  await eventually(async () =>
    expect(await scrape(hubbub.first)).toMatchObject({
      'hubbub_projection_failing{projection="shadow"}': 1,
      'hubbub_projection_failing{projection="totals"}': 0,
    }),
  );
  expect(await command('rebuild', 'shadow')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/stuck.*an unlucky amount/),
  });

  await ask('ledger', ledger, 'add', { names: ['throw'], amount: 1 });
  await projectionBecomes('shadow', { error: null, lagChanges: 0, fill: null });
  await expectSum(ledger, 14);
  expect(await driftOf('shadow')).toEqual([]);
}, 120_000);

// The embedded database has one connection, so there any slow statement holds everything up.
if (isCluster) {
  test('a projection whose SQL waits holds up no other', async () => {
    const ledger = unique();
    const blocker = new pg.Client(hubbub.env.DATABASE_URL);
    await blocker.connect();
    await blocker.query('select pg_advisory_lock(13)');
    // Alone, so that no other node's worker can do the other projection's work.
    await hubbub.second.stop();
    await hubbub.second.start({ HUBBUB_ROLES: 'ingress' });
    await ask('ledger', ledger, 'add', { names: ['sleep'], amount: 13 });
    const waiters = async () =>
      (
        await blocker.query(
          "select query_start from pg_stat_activity where datname = current_database() and wait_event = 'advisory'",
        )
      ).rows;
    await eventually(async () => expect(await waiters()).toHaveLength(1));
    const waiting = await waiters();
    await expectTotalsToFlow();
    expect(await waiters()).toEqual(waiting);
    expect((await scrape(hubbub.first))['hubbub_pool_in_use{pool="projections-0"}']).toBeGreaterThan(0);

    await blocker.end();
    await expectSum(ledger, 13);
    expect((await scrape(hubbub.first))['hubbub_pool_busy_seconds_total{pool="projections-0"}']).toBeGreaterThan(0);
  }, 120_000);
}

test('a projection that hangs is set aside, and a rebuild brings it back', async () => {
  const ledger = unique();
  await ask('ledger', ledger, 'add', { names: ['hang'], amount: 13 });
  await projectionBecomes('shadow', { error: expect.stringContaining('ran for more than') });
  await expectTotalsToFlow();

  await ask('ledger', ledger, 'add', { names: ['hang'], amount: 1 });
  const { copy } = await admin('projections/shadow/rebuild', {});
  await projectionBecomes('shadow', { liveCopy: copy, error: null });
  await ask('ledger', ledger, 'add', { names: ['hang'], amount: 1 });
  await expectSum(ledger, 15);
}, 120_000);
