import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';
import { addToAge, loadAge } from '../../store/age.ts';
import { claimInstallation } from '../../store/installation.ts';
import { engineMigrations, migrate } from '../../store/migrate.ts';
import { expireOutcomes } from '../../store/outcomes.ts';

const HOUR_MS = 3_600_000;
const script = (name) => readFileSync(new URL(`../../store/migrations/${name}.sql`, import.meta.url), 'utf8');

test('after an idle weekend, an upgrade keeps the last outcomes for a day, and stamps new ones with the time of day', async () => {
  const db = await openInMemory();
  onTestFinished(() => db.close());
  await db.transaction(async (tx) => {
    await tx.script(`create schema hubbub; ${script('001.do.log')}${script('002.do.engine')}`);
    const friday = Math.floor(Date.now() / HOUR_MS) - 70;
    await tx.query('insert into hubbub.outcomes (partition, id, hour) values (0, gen_random_uuid(), $1)', [friday]);
    await tx.script(script('003.do.age'));
  });
  expect(Math.abs((await loadAge(db)) - Date.now())).toBeLessThan(HOUR_MS);
  async function keptAfter(hours) {
    await addToAge(db, await loadAge(db), hours * HOUR_MS);
    await expireOutcomes(db, [0]);
    return (await db.query('select from hubbub.outcomes')).length;
  }
  expect([await keptAfter(0), await keptAfter(25), await keptAfter(3)]).toEqual([1, 1, 0]);
});

test("a commit by a node of the first release is fenced, and leaves no record's time that is out of date", async () => {
  const db = await openInMemory();
  onTestFinished(() => db.close());
  await migrate(db, [engineMigrations]);
  await claimInstallation(db, 2, 'table');
  await db.query('update hubbub.partitions set next_offset = 5, last_record_at = 1000, commit_token = 77');
  const commit = () => db.query(`select hubbub.fence('{1,0}', '{0,0}', '{5,9}', '{20,30}')`);
  await commit();
  expect(await db.query('select * from hubbub.partitions order by partition')).toMatchObject([
    { commit_number: 1, next_offset: 9, reached_at: 30, last_record_at: null },
    { commit_number: 1, next_offset: 5, reached_at: 20, last_record_at: 1000 },
  ]);
  await expect(commit()).rejects.toThrow('has another owner');
});
