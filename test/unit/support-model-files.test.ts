import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { modelFiles } from '../../features/support/intents/embedding/files.ts';

const cache = mkdtempSync(join(tmpdir(), 'hubbub-models-'));
const asked = [];
const hub = createServer(({ url }, response) => {
  asked.push(url);
  if (url.startsWith('/no/') || url.includes('quantized')) return response.writeHead(404).end();
  response.writeHead(200, { 'content-length': 200_000 }).write('x'.repeat(100_000), () => {
    if (url.startsWith('/cut/') && url.endsWith('.onnx')) response.destroy();
    else response.end('x'.repeat(100_000));
  });
});
beforeAll(async () => {
  await once(hub.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${hub.address().port}`)
    .stubEnv('XDG_CACHE_HOME', cache)
    .stubEnv('HF_TOKEN', '');
});
afterAll(() => {
  hub.close().closeAllConnections();
  rmSync(cache, { recursive: true });
});

test('a model is downloaded once, however many ask, with progress, and is kept', async () => {
  const progress = [];
  const fetchIt = () => modelFiles('some/model', (line) => progress.push(line));
  const [files] = await Promise.all([fetchIt(), fetchIt()]);
  expect(await fetchIt()).toEqual(files);
  expect(readFileSync(files.network)).toHaveLength(200_000);
  expect(asked.filter((url) => url.endsWith('/model.onnx'))).toEqual(['/some/model/resolve/main/onnx/model.onnx']);
  expect(progress.at(-1)).toBe('downloading some/model/onnx/model.onnx: 0.2 MB of 0.2 MB');
  expect(await modelFiles(join(cache, 'hubbub/models/some/model'), () => {})).toEqual(files);
});

test('a download that is cut off leaves nothing that could pass for the model', async () => {
  await expect(modelFiles('cut/model', () => {})).rejects.toThrow(/could not be downloaded/);
  expect(readdirSync(join(cache, 'hubbub/models/cut/model/onnx'))).toEqual([]);
});

test.each([
  ['no/model', /the hub has no tokenizer.json .* Check the name/],
  ['../missing', /There is no folder/],
  [cache, /has no tokenizer.json/],
])('%s is refused with the cause', (name, cause) => expect(modelFiles(name, () => {})).rejects.toThrow(cause));
