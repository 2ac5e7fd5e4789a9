// Writes that do not come one by one under a token.
import { createHmac } from 'node:crypto';
import { defineActor, defineFeature, defineWrite, problem, Type } from 'hubbub';
import { createClient } from 'hubbub/client';
import { limits } from 'hubbub/features';
import { startHubbub } from 'hubbub/testing';
import { afterAll, describe, expect, test } from 'vitest';

const Text = Type.Object({ text: Type.String() });
const book = defineActor({
  name: 'book',
  state: () => ({ lines: [] }),
  messages: {
    write: {
      schema: Text,
      allow: 'user',
      handle(context, { text }) {
        context.reply(context.state.lines.push(`${context.hasCaller ? context.caller.id : ''}: ${text}`));
      },
    },
    burn: { schema: Type.Object({}), allow: ['admin'], handle: (context) => context.destroy() },
  },
});

const sign = (body) => createHmac('sha256', 'shared').update(body).digest('hex');
const hook = defineWrite({
  method: 'POST',
  path: '/hooks/:book',
  summary: "A provider's form or JSON",
  params: Type.Object({ book: Type.String() }),
  body: Text,
  authenticate({ rawBody, headers }) {
    if (!headers.signature) throw new Error('No signature.');
    if (headers.signature !== sign(rawBody)) return;
    const form = headers['content-type'].includes('form')
      ? Object.fromEntries(new URLSearchParams(`${rawBody}`))
      : undefined;
    return { caller: { id: 'provider' }, idempotencyKey: headers['delivery-id'], body: form };
  },
  event: ({ params, body }) => book.to(params.book, 'write', body),
});

let node;
async function slowCheck({ payload }) {
  // Earlier writes take longer, so that the order cannot come from the checks.
  for (let turn = Number(payload.text); turn < 20; turn++) await new Promise(setImmediate);
  if (payload.text === 'rude') throw problem('forbidden', 'Not that.');
}
function start(services) {
  node = services;
}
const hubbub = await startHubbub(
  {
    features: [defineFeature({ name: 'books', actors: [book], routes: [hook], checks: [slowCheck], start }), limits],
    limits: { writes: { perSecond: 20 } },
  },
  { logLevel: 'silent' },
);
afterAll(() => hubbub.close());
const linesOf = async (key) => (await hubbub.state(book, key))?.lines;
const service = { id: 'backend', roles: ['service'] };

describe('a route that authenticates its caller', () => {
  const send = (key, body, headers) =>
    hubbub.post(`/hooks/${key}`, body, { headers: { signature: sign(body), ...headers } });

  test("takes any content type, and knows a retry by the provider's id alone", async () => {
    const headers = {
      'content-type': 'application/x-www-form-urlencoded',
      authorization: 'Basic eDp5',
      'delivery-id': '1',
    };
    const first = await send('signed', 'text=caf%C3%A9&attempt=1', headers);
    const retry = await send('signed', 'text=changed&attempt=2', headers);
    expect(retry.body.eventId).toBe(first.body.eventId);
    await send('signed', ' {"text": "json", "unlisted": 1e30}', { 'content-type': 'text/plain', 'delivery-id': '2' });
    expect(await linesOf('signed')).toEqual(['provider: café', 'provider: json']);
  });

  test('refuses a bad signature before it reads the body, whatever the token', async () => {
    expect((await send('forged', '{', { signature: 'wrong' })).status).toBe(401);
    expect((await hubbub.post('/hooks/forged', { text: 'x' }, { as: service })).status).toBe(401);
    expect((await send('forged', '{"text":1}')).body).toMatchObject({ status: 400, field: 'body.text' });
    const writes = [{ method: 'POST', path: '/hooks/forged', body: { text: 'x' } }];
    expect((await hubbub.post('/v1/batch', { writes }, { as: service })).body.answers[0].status).toBe(404);
    expect(await linesOf('forged')).toBeUndefined();
    expect(() => defineWrite({ ...hook, allow: 'user' })).toThrow(/both allow and authenticate/);
  });
});

test('node.submit gives the id of the event, and a key makes it safe to repeat', async () => {
  const submit = (idempotencyKey) => node.submit(book.to('job', 'write', { text: 'x' }), service, { idempotencyKey });
  const ids = [await submit('a'), await submit('a'), await submit('b'), await submit(undefined)];
  await hubbub.settle();
  expect(new Set(ids).size).toBe(3);
  expect(await linesOf('job')).toHaveLength(3);
  expect((await hubbub.get(`/v1/events/${ids[2]}`, { as: service })).body).toMatchObject({
    status: 'applied',
    result: 2,
  });
});

describe('a batch', () => {
  const write = (key, text, rest = {}) => ({
    method: 'POST',
    path: `/v1/actors/book/${key}/write`,
    body: { text },
    ...rest,
  });
  const send = async (writes, as, headers = {}) => (await hubbub.post('/v1/batch', { writes }, { as, headers })).body;
  const numbered = (count) => Array.from({ length: count }, (_, index) => `${index}`);

  test('stores 1,000 writes in order, and a retry under its key adds none', async () => {
    const writes = numbered(1000).map((text) => write('long', text));
    const { answers } = await send(writes, service, { 'idempotency-key': 'all' });
    expect((await send(writes, service, { 'idempotency-key': 'all' })).answers).toEqual(answers);
    expect(await linesOf('long')).toEqual(numbered(1000).map((text) => `backend: ${text}`));
    expect(await send([...writes, writes[0]], service)).toMatchObject({ status: 400, field: 'body.writes' });
    expect((await send([write('long', 'x'.repeat(2 ** 21))], service)).detail).toContain('2097152 bytes');
  });

  test('checks and answers each write by itself', async () => {
    const alone = await hubbub.post(
      '/v1/actors/book/a%2Fb/write',
      { text: 'once' },
      { as: 'ann', headers: { 'idempotency-key': 'k' } },
    );
    const { answers } = await send(
      [
        write('a%2Fb', 'once', { idempotencyKey: 'k' }),
        write('a%2Fb', 'rude'),
        write('a%2Fb', 7),
        write('a%2Fb', 'x'.repeat(70_000)),
        write('a%2Fb', 'x', { actFor: 'bob' }),
        write('%E0', 'x'),
        { method: 'POST', path: '/v1/actors/book/a%2Fb/burn' },
        { method: 'POST', path: '/v1/batch' },
        null,
        write('a%2Fb', 'last'),
      ],
      'ann',
      { prefer: 'wait=20' },
    );
    expect(answers.map(({ status }) => status)).toEqual([200, 403, 400, 413, 403, 404, 403, 404, 400, 200]);
    expect(answers[0].body.eventId).toBe(alone.body.eventId);
    expect(answers[9].body).toMatchObject({ status: 'applied', result: 2 });
    expect(await linesOf('a/b')).toEqual(['ann: once', 'ann: last']);
  });

  test("through the client, charges each write to its own user's limit", async () => {
    const client = createClient({
      url: 'http://hubbub.test',
      token: hubbub.token(service),
      async fetch(url, { method, headers, body }) {
        const answer = await hubbub.request(method, new URL(url).pathname, {
          headers: Object.fromEntries(headers),
          body,
        });
        return Response.json(answer.body, { status: answer.status });
      },
    });
    const like = (actFor, key = 'shared') => ({
      route: 'POST /v1/actors/:type/:key/:message',
      params: { type: 'book', key, message: 'write' },
      body: { text: 'hi' },
      actFor,
    });
    const answers = await client.batch([...Array(21).fill(like('eve')), like('bob', '..'), like('bob')]);
    expect(answers.map(({ code }) => code)).toEqual([...Array(20), 'rate_limited', 'invalid_request', undefined]);
    expect(answers[20]).toMatchObject({ retryAfterMs: 1000, idempotencyKey: expect.any(String) });
    expect(await answers[22].outcome()).toMatchObject({ status: 'applied', result: 21 });
    client.close();
  });
});
