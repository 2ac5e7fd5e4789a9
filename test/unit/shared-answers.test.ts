import { once } from 'node:events';
import { connect } from 'node:net';
import { fastify } from 'fastify';
import { expect, onTestFinished, test } from 'vitest';
import { SharedAnswers } from '../../ingress/http/shared-answers.ts';
import { Page } from '../../store/view.ts';

const pageOf = (text) => new Page(Buffer.from(text), 1, 1, 0);
const get = (path = '/page', header = 'a: b') => `GET ${path} HTTP/1.1\r\nhost: a\r\n${header}\r\n\r\n`;
const summarise = (text) => [...text.matchAll(/run: (\d+).*?<(\w+)>/gs)].map(([, run, body]) => `${run} ${body}`);

/** Each answer says which run of the route made it. The page has been sent once. */
async function serve(cacheControl = 'public, max-age=1') {
  const server = fastify();
  const answers = new SharedAnswers(server);
  const site = { page: pageOf('<old>'), runCount: 0, sharedCount: 0 };
  const config = { countReadyMade: () => site.sharedCount++ };
  server.get('/:name', { config }, (request, reply) => {
    if (request.params.name === 'change') site.page = pageOf('<new>');
    reply.headers({ 'cache-control': cacheControl, run: ++site.runCount });
    answers.note(site.page, reply);
    return site.page.bytes;
  });
  const { port } = new URL(await server.listen({ host: '127.0.0.1', port: 0 }));
  onTestFinished(() => server.close());
  const sockets = [];

  async function ask(socket, requests) {
    let text = '';
    socket.write(requests);
    while (text.split('>').length < requests.split('GET').length) text += (await once(socket, 'data'))[0];
    return text;
  }
  /** Each on its own connection, which later calls use again. The server is on this thread, so it reads them in one turn. */
  async function send(requests) {
    while (sockets.length < requests.length) {
      const socket = connect(Number(port), '127.0.0.1').setEncoding('utf8');
      onTestFinished(() => void socket.destroy());
      await Promise.all([once(socket, 'connect'), once(server.server, 'connection')]);
      sockets.push(socket);
    }
    // The kernel reports sockets in the order of their writes only once it has seen all of them idle.
    for (let turn = 0; turn < 2; turn++) await new Promise(setImmediate);
    return Promise.all(requests.map((request, index) => ask(sockets[index], request)));
  }
  await send([get()]);
  return { site, send, together: async (...requests) => (await send(requests)).flatMap(summarise) };
}

test('readers of a public page share an answer within one turn, and their connections go on', async () => {
  const { site, together } = await serve();
  expect(await together(get(), get(), get('/page?limit=1'), get())).toEqual(['2 old', '2 old', '3 old', '2 old']);
  expect(await together(get(), get('/other'), get())).toEqual(['4 old', '5 old', '4 old']);
  expect(site.sharedCount).toBe(3);
});

test("a shared answer has the route's own status line, headers and body", async () => {
  const { site, send } = await serve();
  const linesOf = (text) =>
    text
      .toLowerCase()
      .replace(/date: .* gmt/, 'date')
      .split('\r\n')
      .sort();
  const [own, shared] = await send([get(), get()]);
  expect(site.sharedCount).toBe(1);
  expect(linesOf(shared)).toEqual(linesOf(own));
});

test.each(['authorization: Bearer a', 'if-none-match: "a"', 'origin: https://example.com'])(
  'a request with %s neither gets nor gives the answer of one without',
  async (header) => {
    const { together } = await serve();
    expect(await together(get(), get('/page', header))).toEqual(['2 old', '3 old']);
    expect(await together(get('/page', header), get())).toEqual(['4 old', '5 old']);
  },
);

test('pipelined requests keep their order, and a request to close is honoured', async () => {
  const { together, send } = await serve();
  expect(await together(get(), get() + get('/other') + get())).toEqual(['2 old', '2 old', '3 old', '4 old']);
  expect((await send([get(), get('/page', 'connection: close')]))[1]).toMatch(/connection: close/i);
});

test('a private page is never shared', async () => {
  const { together } = await serve('private, no-cache');
  expect(await together(get(), get())).toEqual(['2 old', '3 old']);
});

test('once a newer page has been sent, nobody gets an older answer', async () => {
  const { together } = await serve();
  expect(await together(get(), get('/change'), get())).toEqual(['2 old', '3 new', '4 new']);
});

test('the route still runs for some of a crowd', async () => {
  const { site, together } = await serve();
  await together(...Array(100).fill(get()));
  expect([site.runCount, site.sharedCount]).toEqual([5, 96]);
});
