import { expect, onTestFinished, test } from 'vitest';
import { ProjectionBacklog } from '../../ingress/admission/projection-backlog.ts';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';
import { engineMigrations, migrate } from '../../store/migrate.ts';

test('a projection counts as backlog while it moves and loses ground, and not while it is stuck or catches up', async () => {
  const sql = await openInMemory();
  onTestFinished(() => sql.close());
  await migrate(sql, [engineMigrations]);
  await sql.transaction((tx) =>
    tx.script(`insert into hubbub.projection_copies (projection, version, live, purpose, tables) values ('p', 1, true, 'rebuild', '{}');
      insert into hubbub.projection_positions values (1, 0, 0)`),
  );
  const backlog = new ProjectionBacklog(new Map([['p', { sources: { all: { actorType: 'a', collection: 'b' } } }]]));
  let commitCount = 0;
  /** Commits of 100 changes, a minute apart, so that all but the newest are overdue. */
  async function lookAfter(added: number, read: number) {
    await sql.query(
      `insert into hubbub.changes select 0, n, n * 60000, 0, 100, '{a/b}', '' from generate_series($1::int, $2::int) n`,
      [commitCount + 1, commitCount + added],
    );
    commitCount += added;
    await sql.query('update hubbub.projection_positions set commit_number = commit_number + $1', [read]);
    return (await backlog.look(sql)).get(0) ?? 0;
  }

  const whileStuck = [await lookAfter(50, 0), await lookAfter(50, 0)];
  const whileCatchingUp = [await lookAfter(5, 50), await lookAfter(5, 50)];
  const whileLosingGround = [await lookAfter(20, 5), await lookAfter(20, 5)];
  expect([whileStuck, whileCatchingUp, whileLosingGround]).toEqual([
    [0, 0],
    [0, 0],
    [1500, 3000],
  ]);
  for (let look = 0; look < 14; look++) expect(await lookAfter(0, 0)).toBe(3000);
  expect(await lookAfter(0, 0)).toBe(0);
});
