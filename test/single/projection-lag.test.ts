import { expect, test } from 'vitest';
import { loadProjectionStatuses } from '../../projections/status.ts';
import { sourcesOf } from '../../store/copies.ts';
import { useEmptyDatabase } from '../support/databases.ts';
import { tally } from '../support/simulation/app.ts';
import { prepare } from '../support/simulation/world.ts';

const current = useEmptyDatabase();

test('lag counts only the commits that hold something for the projection', async () => {
  const { db } = current;
  await prepare(db);
  const commit = (number, at, sources) =>
    db.query(
      `insert into hubbub.changes (partition, commit_number, committed_at, oldest_accepted_at, change_count, sources, body)
       values (0, $1, $2, $2, 2, $3::text[], '')`,
      [number, at, sources],
    );
  const status = async () => (await loadProjectionStatuses(db, [tally], 9000))[0];

  await commit(1, 1000, ['another/source']);
  expect(await status()).toMatchObject({ lagChanges: 0, lagSeconds: 0 });
  await commit(2, 4000, sourcesOf(tally));
  expect(await status()).toMatchObject({ lagChanges: 2, lagSeconds: 5 });
});
