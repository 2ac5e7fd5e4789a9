import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createClient } from '../../web/client/node.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const refusal = (status, headers = {}) =>
  new Response('{"code":"no","detail":"No."}', {
    status,
    headers: { 'content-type': 'application/problem+json', ...headers },
  });

function answering(...answers) {
  const sent = [];
  const fetch = async (url, { headers }) => {
    sent.push({ url, at: Date.now(), key: headers.get('idempotency-key') });
    const answer = answers.shift();
    return answer instanceof Response ? answer : Response.json(answer);
  };
  return { sent, client: createClient({ url: 'http://hubbub.test/', fetch }) };
}

async function ending(promise) {
  const ended = promise.catch((error) => error);
  await vi.runAllTimersAsync();
  return ended;
}

test('it waits out Retry-After, and keeps the idempotency key', async () => {
  const { client, sent } = answering(refusal(429, { 'retry-after': '7' }), refusal(503), { eventId: 'e' });
  expect(await ending(client.write('POST /v1/sessions'))).toMatchObject({ eventId: 'e' });
  expect(sent[1].at - sent[0].at).toBeGreaterThanOrEqual(7000);
  expect(sent.map(({ key }) => key)).toEqual(Array(3).fill(sent[0].key));
});

test('a wait that is too long is left to the caller', async () => {
  const { client, sent } = answering(refusal(429, { 'retry-after': '3600' }));
  expect(await ending(client.write('POST /v1/sessions'))).toMatchObject({ status: 429, retryAfterMs: 3_600_000 });
  expect(sent).toHaveLength(1);
});

test('a refusal, and a POST without a key that may have run, are not repeated', async () => {
  const { client, sent } = answering(refusal(403), new Response('<h1>Bad Gateway</h1>', { status: 502 }));
  expect(await ending(client.write('POST /v1/sessions'))).toMatchObject({ code: 'no', message: 'No.' });
  expect(await ending(client.call('POST /v1/anything'))).toMatchObject({ code: 'bad_answer', status: 502 });
  expect(sent).toHaveLength(2);
});

test('an outcome is awaited through an outage', async () => {
  const { client } = answering({ status: 'pending' }, refusal(503), { status: 'applied', result: 1 });
  expect(await ending(client.outcome('e'))).toMatchObject({ result: 1 });
});

test('closing ends a wait', async () => {
  const { client } = answering(refusal(503, { 'retry-after': '9' }));
  const calling = client.call('GET /v1/sessions').catch((error) => error);
  await vi.advanceTimersByTimeAsync(100);
  client.close();
  expect(await calling).toMatchObject({ code: 'closed' });
  expect(vi.getTimerCount()).toBe(0);
});

test('a list is walked to its end, past an empty page', async () => {
  const pages = [
    [[1], 'a'],
    [[], 'b'],
    [[2], null],
  ].map(([items, nextCursor]) => ({ items, nextCursor }));
  const { client, sent } = answering(...pages);
  const items = [];
  for await (const item of client.items('GET /v1/sessions', { query: { limit: 1 } })) items.push(item);
  expect(items).toEqual([1, 2]);
  expect(sent.at(-1).url).toBe('http://hubbub.test/v1/sessions?limit=1&cursor=b');
});
