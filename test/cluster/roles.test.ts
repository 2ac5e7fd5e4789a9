import { afterAll, beforeAll, expect, test } from 'vitest';
import { upTo } from '../../loadtest/lab/client.ts';
import { eventually, Hubbub } from '../support/hubbub.ts';
import { keyForEachPartition } from '../support/owners.ts';
import { workshopOptions } from '../support/workshop.ts';

const hubbub = new Hubbub();
beforeAll(() => hubbub.prepare(workshopOptions({ backlogLimit: 50 })));
afterAll(() => hubbub.destroy());

test('each role and each group of routes can run alone, and a backlog sheds only its own partition', async () => {
  const [writer, reader] = await Promise.all(
    ['writes', 'reads'].map((group) => hubbub.addNode({ HUBBUB_ROLES: 'ingress', HUBBUB_ROUTES: group })),
  );
  const [hot, quiet] = keyForEachPartition('ledger');
  const add = (node, key) =>
    node.request('POST', `/v1/actors/ledger/${key}/add`, { as: 'ann', body: { names: ['a'], amount: 1 } });
  expect([(await add(reader, hot)).status, (await writer.get('/totals/a')).status]).toEqual([404, 404]);

  let acceptedCount = 0;
  const refusal = await eventually(async () => {
    const answers = await Promise.all(upTo(10).map(() => add(writer, hot)));
    acceptedCount += answers.filter(({ status }) => status === 202).length;
    expect(answers[0].status).toBe(503);
    return answers[0];
  });
  expect([refusal.body.code, refusal.headers.get('retry-after')]).toEqual(['overloaded', '1']);
  expect((await add(writer, quiet)).status).toBe(202);

  const workers = await Promise.all(['processor', 'projections'].map((role) => hubbub.addNode({ HUBBUB_ROLES: role })));
  await eventually(async () => expect((await reader.get('/totals/a')).body.total).toBe(acceptedCount + 1));
  await eventually(async () => expect((await add(writer, hot)).status).toBe(202));
  for (const worker of workers)
    expect([(await worker.get('/readyz')).status, (await add(worker, hot)).status]).toEqual([200, 404]);
}, 120_000);
