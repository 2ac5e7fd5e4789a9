import { once } from 'node:events';
import { connect } from 'node:net';
import { fastify } from 'fastify';
import { expect, onTestFinished, test } from 'vitest';
import { SharedAnswers } from '../../ingress/shared-answers.ts';
import { Page } from '../../platform/view.ts';

const pageOf = (text) => new Page(Buffer.from(text), 1, 1, 0);

/** Each answer says which run of the route made it. */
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

  /** In one write, so that the server reads them in one turn. */
  async function together(requests) {
    const socket = connect(Number(port), '127.0.0.1').setEncoding('utf8');
    socket.write(
      requests.map(([path, header = 'a: b']) => `GET ${path} HTTP/1.1\r\nhost: a\r\n${header}\r\n\r\n`).join(''),
    );
    let text = '';
    socket.on('data', (part) => (text += part));
    while (text.split('>').length <= requests.length) await once(socket, 'data');
    socket.destroy();
    await new Promise(setImmediate);
    return [...text.matchAll(/run: (\d+).*?<(\w+)>/gs)].map(([, run, body]) => `${run} ${body}`);
  }
  await together([['/page']]);
  return { site, together };
}

test('readers of a public page share an answer within one turn, and no longer', async () => {
  const { site, together } = await serve();
  expect(await together([['/page'], ['/page'], ['/page?limit=1'], ['/page']])).toEqual([
    '2 old',
    '2 old',
    '3 old',
    '2 old',
  ]);
  expect(await together([['/page']])).toEqual(['4 old']);
  expect(site.sharedCount).toBe(2);
});

test.each(['authorization: Bearer a', 'if-none-match: "a"', 'origin: https://example.com'])(
  'a request with %s neither gets nor gives the answer of one without',
  async (header) => {
    const { together } = await serve();
    expect(await together([['/page'], ['/page', header]])).toEqual(['2 old', '3 old']);
    expect(await together([['/page', header], ['/page']])).toEqual(['4 old', '5 old']);
  },
);

test('a private page is never shared', async () => {
  const { together } = await serve('private, no-cache');
  expect(await together([['/page'], ['/page']])).toEqual(['2 old', '3 old']);
});

test('once a newer page has been sent, nobody gets an older answer', async () => {
  const { together } = await serve();
  expect(await together([['/page'], ['/change'], ['/page']])).toEqual(['2 old', '3 new', '4 new']);
});

test('the route still runs for some of a crowd', async () => {
  const { site, together } = await serve();
  await together(Array(100).fill(['/page']));
  expect([site.runCount, site.sharedCount]).toEqual([5, 96]);
});
