// Drives test/fixtures/workshop.ts.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect } from 'vitest';
import { eventually, fixture, type Hubbub, tokenFor, useHubbub } from './hubbub.ts';

export const workshopOptions = (settings = {}, env = {}) => ({
  config: fixture('workshop.ts'),
  env: { CONFIG: JSON.stringify({ processorWorkers: 2, ...settings }), ...env },
});

export function workshopOf(hubbub: Hubbub) {
  const path = (actor, key, message) => `/v1/actors/${actor}/${encodeURIComponent(key)}/${message}`;
  const state = async (actor, key) => (await hubbub.second.get(`/${actor}/${encodeURIComponent(key)}`)).body;
  const notes = async (actor, key) => (await state(actor, key))?.notes ?? [];
  return {
    hubbub,
    state,
    notes,
    /** Gives the outcome. */
    ask: (actor, key, message, body = {}, options = {}) =>
      hubbub.first.settle('POST', path(actor, key, message), { as: 'ann', body, ...options }),
    /** Gives the response. */
    post: (actor, key, message, body = {}, { node = hubbub.first, ...options } = {}) =>
      node.request('POST', path(actor, key, message), { as: 'ann', body, ...options }),
    expectNotes: (actor, key, expected) =>
      eventually(async () => expect(await notes(actor, key)).toEqual(expected), 40_000),
    async sql(text, ...params) {
      const token = tokenFor('operator', { roles: ['admin'] });
      const { status, body } = await hubbub.first.request('POST', '/sql', { token, body: { text, params } });
      expect(status, text).toBe(200);
      return body;
    },
  };
}

export const useWorkshop = (settings = {}, env = {}) => workshopOf(useHubbub(workshopOptions(settings, env)));

/** An outside service on loopback. Each call waits for whatever `answer` resolves to: a status and a JSON body. */
export async function startService(answer) {
  const calls = [];
  async function serve(request, response) {
    const call = { path: request.url, headers: request.headers, body: await json(request) };
    calls.push(call);
    const [status, body = null] = await answer(call);
    response.writeHead(status).end(JSON.stringify(body));
  }
  // A caller that timed out has closed its request.
  const server = createServer((request, response) => void serve(request, response).catch(() => response.destroy()));
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  return { calls, url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/** A promise with its resolver. */
export function gate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
