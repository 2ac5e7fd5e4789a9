import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { useHubbub } from '../support/hubbub.ts';

const hubbub = useHubbub({ config: { features: [] }, env: { HUBBUB_ROUTES: 'reads' } });

test.each(['comments', 'chat'])('a reads node serves the %s widget, in at most 40 KB gzipped', async (name) => {
  const path = `/widgets/${name}.js`;
  const plain = await hubbub.first.get(path, { headers: { 'accept-encoding': 'gzip;q=0' } });
  expect(plain.headers.get('content-encoding')).toBeNull();
  expect(plain.headers.get('content-type')).toBe('text/javascript; charset=utf-8');
  expect(plain.body).toContain(`hubbub-${name}`);
  expect(gzipSync(plain.body).length).toBeLessThanOrEqual(40_000);

  const zipped = await hubbub.first.get(path);
  expect([zipped.headers.get('content-encoding'), zipped.body]).toEqual(['gzip', plain.body]);
  expect((await hubbub.first.get(path, { headers: { 'if-none-match': zipped.headers.get('etag') } })).status).toBe(304);
});
