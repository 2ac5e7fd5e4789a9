import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import websocket from '@fastify/websocket';
import { fastify } from 'fastify';
import { openHubbub } from 'hubbub/fastify';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { mount } from '../../dist/node/mount.js';
import { temporaryFolder } from '../support/databases.ts';
import { TestSocket } from '../support/socket.ts';

/** An app with its own parser, error handler, 404 and hook. */
function createApp() {
  const app = fastify();
  onTestFinished(() => app.close());
  app.addContentTypeParser('application/json', { parseAs: 'string' }, (_, body, done) => done(null, `parsed ${body}`));
  app.setErrorHandler((error, _, reply) => reply.code(418).send(`app: ${error.message}`));
  app.setNotFoundHandler((_, reply) => reply.code(404).send('app: nothing'));
  app.addHook('onRequest', async ({ url }) => {
    if (url.includes('barred')) throw new Error('barred');
  });
  app.post('/echo', ({ body }) => body);
  return app;
}

test('a node serves under the prefix of an app, which keeps its own ways, and stops with it', async () => {
  const env = { HUBBUB_DATA_DIR: temporaryFolder(), HUBBUB_LOG_LEVEL: 'silent', PORT: 'the-apps-pipe' };
  const hubbub = await openHubbub({ env });
  const app = createApp();
  await app.register(hubbub.plugin, { prefix: '/the/talk' });
  const origin = await app.listen({ host: '127.0.0.1', port: 0 });
  const url = `${origin}/the/talk`;
  const headers = {
    authorization: `Bearer ${hubbub.node.signToken({ sub: 'ann' }, 60)}`,
    'content-type': 'application/json',
  };
  const post = (address, body) => fetch(address, { method: 'POST', headers, body });

  const socket = await TestSocket.open(url);
  await socket.ask({ type: 'subscribe', channel: 'target:cats' }, 'subscribed');
  const accepted = await post(`${url}/v1/targets/cats/comments`, '{"text":"Hello"}');
  expect(accepted.status).toBe(202);
  const outcome = async () => (await fetch(origin + accepted.headers.get('location'), { headers })).json();
  await expect.poll(outcome, { timeout: 30_000 }).toMatchObject({ status: 'applied' });
  await expect.poll(() => JSON.stringify(socket.frames), { timeout: 30_000 }).toContain('Hello');

  expect(await (await post(`${url}/v1/targets/cats/comments`, '{')).json()).toMatchObject({ code: 'invalid_json' });
  expect(await (await fetch(`${url}/v1/nothing`)).json()).toMatchObject({ code: 'not_found' });
  expect((await fetch(`${url}/widgets/comments.js`)).status).toBe(200);
  expect((await fetch(url)).url).toBe(`${url}/console`);
  expect((await (await fetch(`${url}/openapi.json`)).json()).servers).toEqual([{ url: '/the/talk' }]);

  expect(await (await post(`${origin}/echo`, '{')).text()).toBe('parsed {');
  expect(await (await fetch(`${origin}/v1/targets/cats/comments`)).text()).toBe('app: nothing');
  expect(await (await fetch(`${url}/healthz?barred`)).text()).toBe('app: barred');
  const [error] = await once(new WebSocket(`${url}/v1/ws?barred`), 'error');
  expect(error.message).toContain('418');

  // Java's client offers this with each request.
  const offering = { ...headers, connection: 'Upgrade', upgrade: 'h2c' };
  const [echo] = await once(request(`${origin}/echo`, { method: 'POST', headers: offering }).end('[1]'), 'response');
  expect(await text(echo)).toBe('parsed [1]');

  await app.close();
  expect(await socket.closed).toMatchObject({ code: 1001 });
  await expect(hubbub.node.db.query('select 1')).rejects.toThrow();
});

test("an app's own sockets go on working beside the mounted ones", async () => {
  const greeting = async (server, path, word) => {
    await server.register(websocket);
    server.get(path, { websocket: true }, (socket) => socket.send(word));
    return server;
  };
  const inner = await greeting(fastify(), '/v1/ws', 'inner');
  await inner.ready();
  const app = await greeting(createApp(), '/live', 'outer');
  await app.register(async (scope) => mount(scope, inner), { prefix: '/talk' });
  const origin = await app.listen({ host: '127.0.0.1', port: 0 });
  for (const [path, word] of [
    ['/live', 'outer'],
    ['/talk/v1/ws', 'inner'],
  ]) {
    const socket = new WebSocket(origin + path);
    expect(String((await once(socket, 'message'))[0])).toBe(word);
    socket.terminate();
  }
});

test('mistakes name their remedy', async () => {
  await expect(openHubbub({ config: {} })).rejects.toThrow("Pass the file's path");
  for (const prefix of ['', '/:tenant']) {
    const registering = createApp().register(async (scope) => mount(scope, fastify()), { prefix });
    await expect(registering.ready()).rejects.toThrow('Give it a plain path');
  }
});
