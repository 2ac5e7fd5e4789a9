import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';
import { addToAge, loadAge } from '../../store/age.ts';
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
