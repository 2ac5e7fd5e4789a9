import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { eventually, unique } from '../support/hubbub.ts';
import { useOperator } from '../support/operator.ts';

const { hubbub, ask, sql, admin, call, command, commandJson, driftOf, projectionBecomes } = useOperator(
  {},
  { SHADOW_VERSION: '0' },
);

// UTF-8 puts "～" before "😀", and JavaScript puts it after. Chunks of a fill end inside this ledger.
const BIG = '～';
const BIG_COUNT = 13_000;
const sumOf = async (ledger) => (await sql('select total, entries from sums where ledger = $1', ledger))[0];
const expectSum = (ledger, expected) => eventually(async () => expect(await sumOf(ledger)).toEqual(expected), 40_000);

beforeAll(async () => {
  for (let from = 0; from < BIG_COUNT; from += 1000) {
    const names = Array.from({ length: 1000 }, (_, index) => `～${from + index}`);
    await ask('ledger', BIG, 'add', { names, amount: 2 });
  }
  await ask('errand', 'é', 'note', { text: 'one' });
});

/** Keeps writing, before and after the place that a fill has reached, until `work` ends. Gives the number of rounds. */
async function whileWriting(name, work) {
  let isDone = false;
  const done = work().finally(() => (isDone = true));
  done.catch(() => {});
  let rounds = 0;
  for (; !isDone; rounds++) {
    await Promise.all(['a', '😀'].map((start) => ask('ledger', start + name, 'add', { names: [name], amount: 1 })));
  }
  await done;
  return rounds;
}

test('a projection that is added later fills itself while writes go on', async () => {
  expect((await call('projections/shadow')).status).toBe(404);
  await hubbub.restart('SIGTERM', { SHADOW_VERSION: '1' });
  const name = unique();
  const rounds = await whileWriting(name, () => projectionBecomes('shadow', { fill: null }));
  await expectSum(BIG, { total: 2 * BIG_COUNT, entries: BIG_COUNT });
  for (const start of ['a', '😀']) await expectSum(start + name, { total: rounds, entries: 1 });
  expect(await sql("select count from note_counts where actor = 'errands é'")).toEqual([{ count: 1 }]);
}, 120_000);

test('a rebuild under writes loses and doubles nothing, never shows less, and tells subscribers to reload', async () => {
  const name = unique();
  const socket = await hubbub.second.socket();
  await socket.subscribe('total:～0');
  const before = await admin('projections/totals');
  const seen = [];
  const rounds = await whileWriting(name, async () => {
    const rebuilding = command('rebuild', 'totals');
    let result;
    void rebuilding.then((ended) => (result = ended));
    while (!result) seen.push((await hubbub.second.get(`/totals/${name}`)).body.total);
    expect(result).toMatchObject({ code: 0, stdout: 'totals is rebuilt.\n' });
    expect(result.stderr).toMatch(/totals rebuild: \d+ of about \d+ entries/);
    expect(await driftOf('totals')).toEqual([]);
  });

  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  expect((await admin('projections/totals')).liveCopy).toBeGreaterThan(before.liveCopy);
  await eventually(async () =>
    expect((await hubbub.second.get(`/totals/${name}`)).body).toMatchObject({ total: 2 * rounds, holders: 2 }),
  );
  await socket.frame(({ type, resumed }) => type === 'subscribed' && resumed === false, 1);
  await socket.close();
}, 120_000);

test('verify reports planted drift and changes nothing, and a rebuild mends it', async () => {
  await sql("update totals set total = 99 where name = '～1'");
  await sql("delete from amounts where name like '～1__'");
  expect((await hubbub.second.get('/totals/～1')).body.total).toBe(99);

  const { code, stdout } = await command('verify', '--json');
  expect(code).toBe(2);
  const [totals, shadow] = JSON.parse(stdout).projections;
  expect(shadow).toEqual({ name: 'shadow', drift: [] });
  expect(totals.drift).toMatchObject([
    { table: 'amounts', missingCount: 100, unexpectedCount: 0, missing: { length: 5 } },
    { table: 'totals', missing: [{ name: '～1', total: 2 }], unexpected: [{ name: '～1', total: 99 }] },
  ]);
  expect(await sql("select total from totals where name = '～1'")).toEqual([{ total: 99 }]);
  expect((await command('status')).stdout).toMatch(/totals .* has drift/);

  expect(await commandJson('rebuild', 'totals')).toMatchObject({ fill: null, verification: null });
  expect((await command('status')).stdout).toMatch(/REBUILT +VERIFIED.*\ntotals .* \d{4}-\S+Z +- +ok/);
  await eventually(async () => expect((await hubbub.second.get('/totals/～1')).body.total).toBe(2));
  expect(await command('verify', 'totals')).toMatchObject({ code: 0, stdout: 'totals: no drift\n' });
}, 120_000);

test('a rebuild is joined, keeps a verification out, and goes on from where kill -9 left it', async () => {
  await sql('create table public.gate ()');
  const { copy } = await admin('projections/shadow/rebuild', {});
  expect(await admin('projections/shadow/rebuild', {})).toEqual({ copy });
  expect((await call('projections/shadow/verify', {})).body.code).toBe('conflict');
  await eventually(async () => expect((await admin('projections/shadow')).fill.scannedEntries).toBeGreaterThan(3000));
  await hubbub.restart('SIGKILL', { SHADOW_VERSION: '0' });
  const [left] = await sql('select live, scanned_count from hubbub.projection_copies where id = $1', copy);
  expect(left.live).toBe(false);
  expect(left.scanned_count).toBeLessThan(BIG_COUNT);
  await sql('drop table public.gate');
  await ask('ledger', BIG, 'add', { names: ['～0', '～9999'], amount: 5 });

  await hubbub.restart('SIGKILL', { SHADOW_VERSION: '1' });
  await projectionBecomes('shadow', { liveCopy: copy, fill: null });
  await expectSum(BIG, { total: 2 * BIG_COUNT + 10, entries: BIG_COUNT });
  expect(await sql("select nspname from pg_namespace where nspname like 'hubbub_copy%'")).toEqual([]);
}, 240_000);

test('a raised version rebuilds itself', async () => {
  await hubbub.restart('SIGTERM', { SHADOW_VERSION: '2' });
  await projectionBecomes('shadow', { version: 2, liveVersion: 2, fill: null });
  expect(await sql('select distinct version from note_counts')).toEqual([{ version: 2 }]);
  await expectSum(BIG, { total: 2 * BIG_COUNT + 10, entries: BIG_COUNT });
}, 120_000);

test('a projection that is more than a day behind is abandoned and rebuilt', async () => {
  const ledger = unique();
  const { liveCopy } = await admin('projections/shadow');
  await ask('ledger', ledger, 'add', { names: ['throw'], amount: 13 });
  await projectionBecomes('shadow', { error: 'an unlucky amount' });
  await projectionBecomes('totals', { lagSeconds: 0 });
  await sql('update hubbub.changes set hour = hour - 25');
  await projectionBecomes('shadow', { isAbandoned: true });
  await ask('ledger', ledger, 'add', { names: ['throw'], amount: 1 });

  await projectionBecomes('shadow', { isAbandoned: false, fill: null, error: null });
  expect((await admin('projections/shadow')).liveCopy).toBeGreaterThan(liveCopy);
  await expectSum(ledger, { total: 14, entries: 1 });
}, 120_000);

test('an abandoned rebuild starts again', async () => {
  const { copy } = await admin('projections/shadow/rebuild', {});
  expect(
    await sql('update hubbub.projection_copies set abandoned = true where id = $1 and not live returning id', copy),
  ).toHaveLength(1);
  await projectionBecomes('shadow', { liveCopy: copy + 1, fill: null });
});

test('for any history, with a rebuild in the middle, the live tables equal their rebuild and the model', async () => {
  const text = fc.oneof(
    fc.constantFrom('a', 'é', '～', '😀', '/', 'a/b', '𐀀', '\uffff'),
    fc.string({ unit: 'grapheme', minLength: 1, maxLength: 2 }),
  );
  const step = fc.record({
    ledger: fc.constantFrom('a', 'É', '～', '😀', '𐀀/x'),
    action: fc.oneof(
      {
        weight: 6,
        arbitrary: fc.record({ names: fc.uniqueArray(text, { maxLength: 4 }), amount: fc.constantFrom(1, 2, -1) }),
      },
      fc.constant('erase'),
    ),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 30, maxLength: 40 }), fc.nat(10), async (history, rebuildAt) => {
      const run = unique();
      const model = new Map();
      let copy;
      for (const [index, { ledger: start, action }] of history.entries()) {
        if (index === rebuildAt) ({ copy } = await admin('projections/shadow/rebuild', {}));
        const ledger = start + run;
        const { status } = await (action === 'erase'
          ? ask('ledger', ledger, 'erase')
          : ask('ledger', ledger, 'add', action));
        if (action === 'erase') model.delete(ledger);
        else if (status === 'applied')
          model.set(ledger, (model.get(ledger) ?? 0) + action.amount * action.names.length);
      }
      await projectionBecomes('shadow', { liveCopy: copy });
      const expected = Object.fromEntries([...model].filter(([, total]) => total > 0));
      await eventually(async () => {
        const rows = await sql("select ledger, total from sums where ledger like '%' || $1", run);
        expect(Object.fromEntries(rows.map(({ ledger, total }) => [ledger, total]))).toEqual(expected);
      });
      expect(await Promise.all(['shadow', 'totals'].map(driftOf))).toEqual([[], []]);
    }),
    { seed: 20_270_102, numRuns: 3, endOnFailure: true },
  );
}, 240_000);
