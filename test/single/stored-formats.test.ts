import { describe, expect, test, vi } from 'vitest';
import { decodeEnvelope } from '../../protocol/envelope.ts';
import { exportOf, install, slowService } from '../support/export-scene.ts';
import { checkStored, RELEASES, readStored, unpackFolder } from '../support/stored.ts';
import { workshopOf } from '../support/workshop.ts';

vi.setConfig({ testTimeout: 240_000 });

describe.each(RELEASES)('what release %s stored opens whole', (release) => {
  test('an envelope', () => {
    const fields = JSON.parse(readStored(release, 'envelope.json').toString(), (_, value) => value ?? undefined);
    const envelope = decodeEnvelope(readStored(release, 'envelope.msgpack'), Number.MAX_SAFE_INTEGER);
    expect(envelope).toEqual({ ...fields, payload: { text: '𠮷', extra: [0.5, null, -(2 ** 40)] } });
  });

  test('a data folder, which then takes the migrations that came later', async () => {
    const service = await slowService();
    const copy = await install('embedded', { SERVICE_URL: service.url, LIBRARY: 'later' });
    copy.env.HUBBUB_DATA_DIR += '-stored';
    unpackFolder(readStored(release, 'embedded.br'), copy.env.HUBBUB_DATA_DIR);
    // A backup comes before an upgrade, so it must not need the migrations.
    await exportOf(copy);
    await checkStored(copy, service, release, 'embedded');
    expect(await workshopOf(copy).sql('select name from shelves')).toEqual([{ name: 'seeded' }]);
  });
});
