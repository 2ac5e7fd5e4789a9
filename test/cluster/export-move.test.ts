import { expect, test } from 'vitest';
import {
  answersOf,
  checkWorkshop,
  command,
  exportOf,
  fillFeatures,
  fillWorkshop,
  install,
  queueEvents,
  restore,
  slowService,
} from '../support/export-scene.ts';

test.for([
  ['embedded', 'cluster'],
  ['cluster', 'embedded'],
] as const)(
  'an export of a running %s installation gives the same answers in the %s mode',
  { timeout: 480_000 },
  async ([from, to]) => {
    const service = await slowService();
    const source = await install(from, { SERVICE_URL: service.url });
    await source.addNode();
    const paths = await fillFeatures(source);
    await fillWorkshop(source);
    await queueEvents(source);
    const answers = await answersOf(source, paths);
    const path = await exportOf(source);
    await source.first.stop();

    const copy = await install(to, { SERVICE_URL: service.url });
    expect(await restore(copy, path)).toMatch(/ [3-9] waiting events/);
    await copy.addNode();
    expect(await answersOf(copy, paths)).toEqual(answers);
    await checkWorkshop(copy, service);

    const usedTopic = await install('postgres', { ...(from === 'cluster' ? source : copy).env });
    usedTopic.env.DATABASE_URL = (await install('postgres')).env.DATABASE_URL;
    expect((await command(usedTopic, ['restore', path])).stderr).toContain('The Kafka topic already holds events.');
  },
);
