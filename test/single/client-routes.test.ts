import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { useHubbub } from '../support/hubbub.ts';
import { routeTypes } from '../support/route-types.ts';

const hubbub = useHubbub();

test("the client's types are those of the server's routes; `npm run client:types` renews them", async () => {
  const { body } = await hubbub.first.get('/openapi.json');
  const format = ['node_modules/@biomejs/biome/bin/biome', 'format', '--stdin-file-path=routes.ts'];
  const types = execFileSync(process.execPath, format, { input: routeTypes(body), encoding: 'utf8' });
  await expect(types).toMatchFileSnapshot('../../web/client/routes.ts');
});
