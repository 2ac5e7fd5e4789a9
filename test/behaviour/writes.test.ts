import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, test } from 'vitest';
import { upTo } from '../../loadtest/lab/client.ts';
import { inlineSchemas } from '../../web/shared/inline-schemas.ts';
import { eventually, tokenFor, unique } from '../support/hubbub.ts';
import { useWorkshop } from '../support/workshop.ts';

const { hubbub, ask, post, notes, expectNotes, sql } = useWorkshop();
const keyed = (key: string, options = {}) => ({ headers: { 'idempotency-key': key }, ...options });

describe('a write', () => {
  test('is accepted, and only its sender can read its outcome, on any node', async () => {
    const { status, body, headers } = await post('ledger', unique(), 'note', { text: 'one' });
    expect([status, body]).toEqual([202, { status: 'accepted', eventId: expect.any(String) }]);
    const location = headers.get('location');
    expect(location).toBe(`/v1/events/${body.eventId}`);
    const applied = { eventId: body.eventId, status: 'applied', result: { count: 1 } };
    await eventually(async () => expect((await hubbub.second.get(location, { as: 'ann' })).body).toEqual(applied));
    expect((await hubbub.second.get(location, { as: 'bob' })).status).toBe(404);
    expect((await hubbub.second.get(location)).status).toBe(401);
    expect((await hubbub.second.get(`/v1/events/${'0'.repeat(47)}`, { as: 'ann' })).status).toBe(404);
  });

  test("pushes its outcome to each of its sender's sockets, on any node, and to nobody else", async () => {
    const [here, there, other] = await Promise.all([
      hubbub.first.socket('ann'),
      hubbub.second.socket('ann'),
      hubbub.second.socket('bob'),
    ]);
    const { eventId } = (await post('ledger', unique(), 'note', { text: 'one' })).body;
    for (const socket of [here, there]) {
      expect(await socket.frame((frame) => frame.eventId === eventId)).toEqual({
        type: 'outcome',
        eventId,
        status: 'applied',
        result: { count: 1 },
      });
    }
    await other.ask({ type: 'ping' }, 'pong');
    expect(other.frames.map(({ type }) => type)).toEqual(['ready', 'pong']);
  });

  test('that is rejected changes nothing, and its neighbours in the batch apply', async () => {
    const key = unique();
    const [a, b] = [unique(), unique()];
    await ask('ledger', key, 'add', { names: [a], amount: 5 });
    const [rejected, applied] = await Promise.all([
      ask('ledger', key, 'add', { names: [a, b], amount: -1 }),
      ask('ledger', key, 'add', { names: [a], amount: 2 }),
    ]);
    expect(rejected).toMatchObject({ status: 'rejected', error: { code: 'overdrawn' } });
    expect(applied.status).toBe('applied');
    await eventually(async () => expect((await hubbub.second.get(`/totals/${a}`)).body.total).toBe(7));
  });

  test('keeps its order among those accepted before it, whichever nodes took them', async () => {
    const key = unique();
    for (const index of upTo(100))
      await post('ledger', key, 'note', { text: `${index}` }, { node: hubbub.nodes.at(index % hubbub.nodes.length) });
    await expectNotes('ledger', key, upTo(100).map(String));
  });

  test("is served as HTTP/1.1 when it offers h2c, as Java's client does", async () => {
    const key = unique();
    const headers = {
      authorization: `Bearer ${tokenFor('ann')}`,
      'content-type': 'application/json',
      connection: 'Upgrade',
      upgrade: 'h2c',
    };
    const sent = request(`${hubbub.first.url}/v1/actors/ledger/${key}/note`, { method: 'POST', headers });
    const [response] = await once(sent.end('{"text":"a"}'), 'response');
    expect(response.resume().statusCode).toBe(202);
    await expectNotes('ledger', key, ['a']);
  });

  test('is counted once among many on one key and on many keys', async () => {
    const name = unique();
    const hot = unique();
    await Promise.all(
      upTo(600).map((index) => post('ledger', index % 2 ? hot : unique(), 'add', { names: [name], amount: 1 })),
    );
    await eventually(async () =>
      expect((await hubbub.second.get(`/totals/${name}`)).body).toMatchObject({ total: 600, holders: 301 }),
    );
  });
});

describe('an Idempotency-Key', () => {
  test('makes retries one event, through any node and whatever the order of the properties', async () => {
    const key = unique();
    const answers = await Promise.all(
      upTo(20).map((index) =>
        post(
          'ledger',
          key,
          'note',
          index % 2 ? { text: 'once', extra: 1 } : { extra: 1, text: 'once' },
          keyed('k', { node: hubbub.nodes.at(index % hubbub.nodes.length) }),
        ),
      ),
    );
    expect(new Set(answers.map(({ body }) => body.eventId)).size).toBe(1);
    const late = await ask('ledger', key, 'note', { text: 'once', extra: 1 }, keyed('k'));
    expect(late).toEqual({ eventId: answers[0].body.eventId, status: 'applied', result: { count: 1 } });
    await ask('ledger', key, 'note', { text: 'last' });
    expect(await notes('ledger', key)).toEqual(['once', 'last']);
  });

  test('names another event for another request or another user', async () => {
    const key = unique();
    await ask('ledger', key, 'note', { text: 'a' }, keyed('k'));
    await ask('ledger', key, 'note', { text: 'b' }, keyed('k'));
    await ask('ledger', key, 'note', { text: 'a' }, keyed('k', { as: 'bob' }));
    expect(await notes('ledger', key)).toEqual(['a', 'b', 'a']);
  });
});

describe('access', () => {
  const status = async (message, options) => (await post('ledger', 'ann', message, {}, options)).status;
  const withRole = (role) => ({ token: tokenFor('staff', { roles: [role] }) });

  test('follows what each message allows', async () => {
    expect(await status('erase', { as: undefined })).toBe(401);
    expect([
      await status('audit', {}),
      await status('audit', withRole('moderator')),
      await status('audit', withRole('admin')),
    ]).toEqual([403, 403, 202]);
    expect([await status('own', { as: 'bob' }), await status('own', { as: 'ann' })]).toEqual([403, 202]);
    expect([await status('internal', withRole('admin')), await status('missing', {})]).toEqual([403, 404]);
    expect(await status('erase', { as: 'banned' })).toBe(403);
  });

  test('lets a service, and nobody else, act for a user, without lending its roles', async () => {
    const headers = { 'hubbub-user': encodeURIComponent('茶') };
    expect((await post('ledger', '茶', 'own', {}, { headers })).status).toBe(403);
    const token = tokenFor('backend', { roles: ['service', 'admin'] });
    const { eventId } = await ask('ledger', '茶', 'own', {}, { token, headers });
    expect((await hubbub.second.get(`/v1/events/${eventId}`, { as: '茶' })).body.status).toBe('applied');
    expect(await status('audit', { token, headers })).toBe(403);
  });

  test.each([
    ['expired', tokenFor('ann', { exp: 1 })],
    ['without exp', tokenFor('ann', { exp: undefined })],
    ['not yet valid', tokenFor('ann', { nbf: 2 ** 32 })],
    ['without sub', tokenFor(undefined)],
    ['with a NUL in its sub', tokenFor('a\0')],
    ['with half a surrogate pair in its name', tokenFor('ann', { name: '\ud800' })],
    ['with a number as its sub', tokenFor(2 ** 53)],
    ['wrongly signed', `${tokenFor('ann').slice(0, -4)}AAAA`],
    ['unsigned', `${btoa('{"alg":"none"}').replaceAll('=', '')}.${tokenFor('ann').split('.')[1]}.`],
  ])('refuses a token that is %s', async (_, token) => {
    const { status, body, headers } = await post('ledger', 'ann', 'erase', {}, { token });
    expect([status, body.code, headers.get('www-authenticate')]).toEqual([401, 'invalid_token', 'Bearer']);
  });
});

describe('bad input', () => {
  const nested = (depth) => `{"text":"a","extra":${'['.repeat(depth)}${']'.repeat(depth)}}`;

  test.each([
    ['a missing field', '{}', 400, 'body.text is required'],
    ['an unknown field', '{"text":"a","txet":"a"}', 400, 'body.txet is not a known field'],
    ['a wrong type', '{"text":1}', 400, 'body.text must be string'],
    ['null', 'null', 400, 'body must be object'],
    ['too long a text', `{"text":"${'a'.repeat(60_001)}"}`, 400, '60000'],
    ['a NUL', '{"text":"a\\u0000"}', 400, 'body.text must not contain NUL'],
    ['half a surrogate pair', '{"text":"a","extra":[{"x":"\\ud800"}]}', 400, 'body.extra[0].x must not contain half'],
    ['a rounded number', '{"text":"a","extra":9007199254740993}', 400, 'body.extra must be within'],
    ['__proto__', '{"text":"a","extra":{"__proto__":1}}', 400, '__proto__'],
    ['33 levels', nested(32), 400, 'deeper than 32'],
    ['30,000 levels', nested(30_000), 400, 'deeper than 32'],
    ['broken JSON', '{"text":', 400, 'not JSON'],
    ['bytes that are not UTF-8', Buffer.from('{"text":"\xff"}', 'latin1'), 400, 'not UTF-8'],
    ['over 64 KiB', `{"text":"${'a'.repeat(65_536)}"}`, 413, '65536 bytes'],
  ])('is refused, and nothing is appended: %s', async (_, body, status, detail) => {
    const key = unique();
    const response = await post('ledger', key, 'note', body);
    expect(response.headers.get('content-type')).toContain('application/problem+json');
    expect(response.body).toMatchObject({ status, code: expect.any(String), detail: expect.stringContaining(detail) });
    await ask('ledger', key, 'note', nested(31));
    expect(await notes('ledger', key)).toEqual(['a']);
    expect(await sql('select code from hubbub.dead_letters')).toEqual([]);
  });

  test.each([
    ['a%00', {}, 'path.key'],
    ['%ED%A0%80', {}, 'path'],
    ['k'.repeat(1025), {}, 'path.key'],
    ['k', { 'idempotency-key': 'k'.repeat(256) }, 'headers.Idempotency-Key'],
  ])('in the path or a header names its field (%#)', async (key, headers, field) => {
    const { body } = await hubbub.first.request('POST', `/v1/actors/ledger/${key}/erase`, { as: 'ann', headers });
    expect(body).toMatchObject({ status: 400, field });
  });

  test('of another media type gets 415', async () => {
    expect((await post('ledger', 'k', 'note', 'text=a', { headers: { 'content-type': 'text/plain' } })).status).toBe(
      415,
    );
  });
});

test('serves health, and an OpenAPI document made from the schemas', async () => {
  for (const path of ['/healthz', '/readyz']) expect((await hubbub.second.get(path)).status).toBe(200);
  const paths = inlineSchemas((await hubbub.first.get('/openapi.json')).body);
  const { requestBody, responses } = paths['/v1/actors/ledger/{key}/note'].post;
  expect(requestBody.content['application/json'].schema.properties.text).toEqual({ type: 'string', maxLength: 60_000 });
  expect(Object.keys(responses)).toEqual(['200', '202', 'default']);
  expect(paths['/v1/actors/ledger/{key}/internal']).toBeUndefined();
});

test('a page has an ETag that holds until it changes, and no foreign origin may read it', async () => {
  const name = unique();
  const { headers } = await hubbub.first.get(`/totals/${name}`, { headers: { origin: 'https://elsewhere.example' } });
  expect(headers.get('access-control-allow-origin')).toBeNull();
  const revalidate = async () =>
    (await hubbub.first.get(`/totals/${name}`, { headers: { 'if-none-match': headers.get('etag') } })).status;
  expect(await revalidate()).toBe(304);
  await ask('ledger', unique(), 'add', { names: [name], amount: 1 });
  await eventually(async () => expect(await revalidate()).toBe(200));
});

test('a crowd that reads one public page in several languages gets each its own', async () => {
  const languages = Array.from({ length: 200 }, (_, index) => ['en', 'zh', 'de'][index % 3]);
  for (let round = 0; round < 3; round++) {
    const answers = await Promise.all(
      languages.map((language) => hubbub.first.get('/greeting/all', { headers: { 'accept-language': language } })),
    );
    expect(answers.map(({ body }) => body)).toEqual(languages.map((language) => `hello in ${language}`));
  }
});
