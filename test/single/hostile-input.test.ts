// Bad input and slow clients get a refusal: never a 500, a dead letter or a stall. FUZZ_RUNS tries more of it.

import { connect } from 'node:net';
import fc from 'fast-check';
import { beforeAll, expect, test, vi } from 'vitest';
import { inlineSchemas } from '../../web/shared/inline-schemas.ts';
import { hostileText, nearlyFitting, spoilt } from '../support/hostile.ts';
import { CALLERS, useSite } from '../support/site.ts';
import { TestSocket } from '../support/socket.ts';

const numRuns = Number(process.env.FUZZ_RUNS ?? 20);
vi.setConfig({ testTimeout: 15_000 * numRuns });
const site = useSite();
const as = { id: 'author', roles: ['moderator', 'agent', 'service', 'admin'] };
const holds = (property, runs = numRuns) =>
  fc.assert(property, { seed: 20_270_102, numRuns: runs, endOnFailure: true });
const escaped = (value) =>
  encodeURIComponent((typeof value === 'string' ? value : JSON.stringify(value)).toWellFormed());

let url: string;
let operations;
let slowClients;

/** Sends a start, and then a piece a second. Gives what it had read when the server closed the connection. */
async function dawdle(start: string, piece: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  let answer = '';
  socket.on('data', (bytes) => (answer += bytes)).write(start);
  const timer = setInterval(() => socket.write(piece), 1000);
  await new Promise((resolve) => socket.on('close', resolve));
  clearInterval(timer);
  return answer;
}

beforeAll(async () => {
  url = await site.server.listen({ host: '127.0.0.1', port: 0 });
  // Their 15 s pass while the other tests run.
  slowClients = Promise.all([
    dawdle('', ''),
    dawdle('GET /healthz HTTP/1.1\r\nHost: a\r\n', 'A: b\r\n'),
    dawdle(
      'POST /v1/guests HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: 9999\r\n\r\n',
      ' ',
    ),
  ]);
  const paths = inlineSchemas((await site.hubbub.get('/openapi.json')).body);
  operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { parameters = [], requestBody }]) => ({
      method: method.toUpperCase(),
      pattern: path.replaceAll(/{(\w+)}/g, ':$1'),
      query: parameters.filter((parameter) => parameter.in === 'query'),
      body: requestBody?.content['application/json'].schema,
    })),
  );
});

async function expectAnswer(method, path, body?) {
  const answer = await site.hubbub.request(method, path, { as, body: JSON.stringify(body), settle: false });
  if (answer.body.code !== 'switched_off') expect(answer.status, `${method} ${path}`).toBeLessThan(500);
  return answer;
}

/** Two of everything that can be listed. */
async function fillLists() {
  const { write, hubbub, comments } = site;
  const send = (as, method, path, body?) => hubbub.request(method, path, { as, body, settle: false });
  for (const [user, kind] of [
    ['pat', 'open'],
    ['sam', 'spare'],
  ]) {
    for (const path of ['targets/open/like', `targets/${kind}/like`, 'users/author/follow', `users/${user}2/follow`])
      await send(user, 'PUT', `/v1/${path}`);
    for (const follower of ['author', 'pat', 'sam']) await send(follower, 'PUT', `/v1/users/${kind}/follow`);
    await send('fan', 'PUT', `/v1/users/${user}/follow`);
    await send(user, 'POST', `/v1/comments/${comments.open}/reports`, {});
    await send(user, 'POST', '/v1/targets/open/comments', { text: user, parentId: comments.open });
    for (const path of [
      `users/${user}/follow`,
      `users/${user}3/block`,
      `targets/${kind}/favourite`,
      `moderation/bans/${user}3`,
    ])
      await send(as, 'PUT', `/v1/${path}`);
  }
  await write(as, 'POST', '/v1/targets/open/comments', { text: 'old', createdAt: '2020-01-01T00:00:00Z' });
  const chat = (await write('pat', 'POST', '/v1/sessions')).id;
  for (const text of ['zebra', 'oboe']) await write('pat', 'POST', `/v1/sessions/${chat}/messages`, { text });
  await write(CALLERS.author, 'POST', `/v1/sessions/${(await write(as, 'POST', '/v1/sessions')).id}/handoff`);
  await hubbub.sql(
    `insert into hubbub.dead_letters (partition, failed_at, code, error) values (0, 0, 'undecodable', 'planted')`,
  );
}

test('a forged cursor, on every list', async () => {
  await fillLists();
  const unpaged = [];
  for (const { pattern } of operations.filter(({ query }) => query.some(({ name }) => name === 'cursor'))) {
    const path = `${site.pathOf(pattern)}?limit=1${pattern.endsWith('/search') ? '&q=stranger' : ''}`;
    const { nextCursor } = (await expectAnswer('GET', path)).body;
    if (!nextCursor) unpaged.push(pattern);
    const place = Buffer.from(nextCursor ?? '', 'base64url').toString();
    const [list, within] = place.startsWith('[') ? JSON.parse(place) : [];
    const places = list
      ? spoilt(within).map((forged) => JSON.stringify([list, forged]))
      : hostileText.chain((text) => fc.constantFrom(text, place + text, `any\0${text}\0`));
    const cursors = places.map((text) => Buffer.from(text).toString('base64url'));
    await holds(
      fc.asyncProperty(cursors, async (cursor) => void (await expectAnswer('GET', `${path}&cursor=${cursor}`))),
    );
  }
  // Its pages are far longer, and its cursor is forged from nothing.
  expect(unpaged).toEqual(['/v1/admin/users/:id/data']);
});

test('any socket frames', async () => {
  const channels = ['target:open', 'target:', 'user:author', `session:${site.session}`, 'support:queue', ':'];
  const texts = fc.oneof(
    fc.constantFrom(...channels, '0', '9'.repeat(16), site.hubbub.token(as)),
    fc.tuple(fc.constantFrom('target:', 'session:', 'user:'), hostileText).map((parts) => parts.join('')),
  );
  const text = { type: 'string' };
  const type = { enum: ['subscribe', 'subscribe', 'subscribe', 'unsubscribe', 'ping', 'auth', 'toString'] };
  const schema = { properties: { type, channel: text, cursor: text, token: text }, required: ['type', 'channel'] };
  const json = nearlyFitting(schema, texts).map((frame) => JSON.stringify(frame));
  const frames = fc.array(fc.oneof({ arbitrary: json, weight: 9 }, { arbitrary: fc.uint8Array(), weight: 1 }), {
    minLength: 5,
  });
  const property = fc.asyncProperty(frames, async (sent) => {
    const socket = await TestSocket.open(url);
    await socket.ask({ type: 'auth', token: site.hubbub.token(as) }, 'ready');
    for (const frame of [...sent, '{"type":"unsubscribe","channel":"the:end"}']) socket.ws.send(frame);
    const isClosed = () => socket.ws.readyState === socket.ws.CLOSED;
    await vi.waitUntil(() => isClosed() || socket.frames.at(-1).channel === 'the:end', {
      timeout: 60_000,
      interval: 5,
    });
    if (isClosed()) expect((await socket.closed).reason).toMatch(/^invalid_token$|^$/);
    else expect(socket.frames).toHaveLength(sent.length + 2);
    expect(socket.frames.filter(({ code }) => code === 'internal_error')).toEqual([]);
    await socket.close();
  });
  await holds(property, 3 * numRuns);
});

test('any path, query and body, on every route', async () => {
  const texts = fc.constantFrom('pat', 'open', 'word', '1', site.comments.open, site.comments.held);
  const statuses = [];
  // An erasure or a rebuild that goes ahead takes seconds, and an export has no input.
  const isCostly = (pattern) => /erase$|rebuild$|verify$|export$/.test(pattern);
  for (const { method, pattern, query, body } of operations.filter(({ pattern }) => /^\/v1/.test(pattern))) {
    const properties = Object.fromEntries(query.map(({ name, schema }) => [name, schema]));
    const required = query
      .filter((parameter) => parameter.required && !('default' in parameter.schema))
      .map(({ name }) => name);
    const requests = fc.record({
      parameter: fc.option(hostileText, { freq: 2 }),
      query: nearlyFitting({ properties, required }, texts),
      body: body ? nearlyFitting(body, texts) : fc.constant(undefined),
    });
    const property = fc.asyncProperty(requests, async ({ parameter, query, body }) => {
      const path = site.pathOf(parameter === null ? pattern : pattern.replace(/:\w+(?!.*:)/, () => escaped(parameter)));
      const pairs = Object.entries(query ?? {}).flatMap(([name, values]) =>
        [values].flat().map((value) => `${escaped(name)}=${escaped(value)}`),
      );
      statuses.push((await expectAnswer(method, `${path}?${pairs.join('&')}`, body)).status);
    });
    await holds(property, isCostly(pattern) ? 2 : pattern.includes(':') || query.length > 0 || body ? numRuns : 1);
    if (pattern === '/v1/admin/switches')
      await site.write(as, 'PATCH', pattern, { views: 'on', deepPages: 'on', likes: 'on' });
  }
  await site.hubbub.settle();
  expect((await site.hubbub.deadLetters()).filter(({ error }) => error !== 'planted')).toEqual([]);
  expect(statuses.filter((status) => status < 300).length).toBeGreaterThan(statuses.length / 4);
});

test('a client that sends nothing, or its headers or its body slowly, is cut off', async () => {
  expect(await slowClients).toEqual(Array(3).fill(expect.stringMatching(/^HTTP\/1.1 408|^$/)));
});
