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

test('each operation has its own id, and each schema stands once, under a name', async () => {
  const { body } = await hubbub.first.get('/openapi.json');
  const ids = Object.values(body.paths).flatMap((methods) => Object.values(methods).map((each) => each.operationId));
  expect(ids).toEqual(expect.arrayContaining(['getComment', 'getTargetComments', 'putCommentLike']));
  expect(new Set(ids).size).toBe(ids.length);
  const { schemas } = body.components;
  // A number would mean that two things wanted one name.
  expect([...ids, ...Object.keys(schemas)].filter((name) => !/^[a-z]+$/i.test(name))).toEqual([]);
  expect(JSON.stringify(body.paths)).not.toContain('"properties"');

  const { parameters } = body.paths['/v1/targets/{target}/comments'].get;
  expect(parameters.filter(({ required }) => required).map(({ name }) => name)).toEqual(['target']);

  const refer = (name) => ({ $ref: `#/components/schemas/${name}` });
  const { responses } = body.paths['/v1/targets/{target}/comments'].post;
  expect(responses[200].content['application/json'].schema).toMatchObject(refer('WrittenCommentOutcome'));
  expect(responses.default.content['application/problem+json'].schema).toEqual(refer('Problem'));
  expect(schemas.WrittenCommentOutcome.properties.result).toEqual(refer('WrittenComment'));
  expect(schemas.Comment.properties.author.anyOf).toContainEqual(refer('Profile'));
});
