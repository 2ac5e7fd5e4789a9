import { describe, expect, test } from 'vitest';
import { asAgent, openSession, textsOf } from '../fixtures/support-customer.ts';
import { SERVICE_SECRET, useService } from '../fixtures/support-service.ts';
import { eventually, fixture, tokenFor, unique, useHubbub } from '../support/hubbub.ts';

/** By session: what to do before a lookup is answered. */
const beforeAnswer = new Map();
const service = useService(async (call, response) => {
  await beforeAnswer.get(call.body.sessionId)?.(response, call);
  return call.path === '/cancel' ? `Cancelled ${call.body.slots.order}.` : { status: 'shipped', day: 'Friday' };
});
const hubbub = useHubbub(async () => ({
  config: fixture('support-bot.ts'),
  env: { SERVICE_URL: await service.listen(), SERVICE_SECRET },
}));

const admin = { token: tokenFor('admin', { roles: ['admin'] }) };
const fail = (response) => response.writeHead(500).end();
const lookups = (customer, count) =>
  eventually(() => expect(service.callsOf(customer.id, '/order')).toHaveLength(count), 55_000);
const act = (customer, action, who, body?) =>
  hubbub.second.settle('POST', `${customer.path}/${action}`, { ...who, body });

/** Keeps the customer's lookups waiting until the returned function is called. */
function holdLookups(customer) {
  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  beforeAnswer.set(customer.id, () => released);
  return () => release();
}

/** A result that is ignored leaves no other sign of having come back. */
async function effectsDrained() {
  await eventually(async () => {
    const { body } = await hubbub.first.get('/v1/admin/status', admin);
    expect(body.counts.effects).toBe(0);
  });
}

describe('answering', () => {
  test('a reply comes by socket, signed webhook and GET, and names what it answers', async () => {
    const customer = await openSession(hubbub);
    const socket = await hubbub.second.socket(customer.user);
    await socket.subscribe(`session:${customer.id}`);
    const { id } = await customer.say('where is order 1001');

    const [reply] = await customer.replies(1);
    expect(reply).toMatchObject({ text: 'Order 1001 is shipped.', replyTo: id, status: 'answered', sequence: 2 });
    const event = { kind: 'chat.reply', sessionId: customer.id, userId: customer.user, isAnswering: false, ...reply };
    await eventually(() => expect(socket.events).toContainEqual(event));
    await eventually(() => expect(service.callsOf(customer.id, '/webhook')[0].body.data.event).toEqual(event));
    expect(service.callsOf(customer.id, '/order')[0].body).toEqual({
      ...{ type: 'lookup', lookup: 'order', intent: 'orderStatus', sessionId: customer.id, messageId: id },
      ...{ text: 'where is order 1001', language: 'en', user: { id: customer.user, name: customer.user } },
      ...{ context: {}, slots: { order: '1001' }, results: {} },
    });
    await socket.close();
  });

  test('two questions in one message are looked up side by side and both answered', async () => {
    const customer = await openSession(hubbub);
    const release = holdLookups(customer);
    await customer.say('Where is my order, and when will it arrive?');
    await customer.say('1001');
    await lookups(customer, 1);
    await eventually(() => expect(service.callsOf(customer.id, '/delivery')).toHaveLength(1));
    release();
    expect(textsOf(await customer.replies(3))).toEqual([
      'Which order?',
      'Order 1001 is shipped.',
      'It arrives on Friday.',
    ]);
  });

  test('slow lookups hold up no other customer', async () => {
    const slow = await Promise.all(Array.from({ length: 40 }, () => openSession(hubbub)));
    const releases = slow.map(holdLookups);
    await Promise.all(slow.map((customer) => customer.say('where is order 1001')));
    for (const customer of slow) await lookups(customer, 1);
    const quick = await openSession(hubbub);
    await quick.say('where is order 1002');
    await quick.replies(1);
    expect(await slow[0].fromBot()).toEqual([]);
    for (const release of releases) release();
    for (const customer of slow) await customer.replies(1);
  });

  test('messages sent without waiting are answered in order, and a resent one makes no second lookup', async () => {
    const customer = await openSession(hubbub);
    const key = { 'idempotency-key': unique() };
    const sent = [await customer.say('where is my order'), await customer.say('1001', key)];
    expect(await customer.say('1001', key)).toEqual(sent[1]);
    sent.push(await customer.say('thanks'));

    const replies = await customer.replies(3);
    expect(textsOf(replies)).toEqual(['Which order?', 'Order 1001 is shipped.', 'Glad to help.']);
    expect(replies.map(({ replyTo }) => replyTo)).toEqual(sent.map(({ id }) => id));
    await lookups(customer, 1);
  });

  test('an open question is asked again after a greeting, and dropped by "never mind"', async () => {
    const customer = await openSession(hubbub);
    for (const text of ['where is my order', 'hello', '1001', 'where is my order', 'never mind', '1002']) {
      await customer.say(text);
    }
    const statuses = (await customer.replies(7)).map(({ status }) => status);
    expect(statuses).toEqual(['asking', 'answered', 'asking', 'answered', 'asking', 'dropped', 'unsure']);
    await lookups(customer, 1);
  });

  test('a service that fails once gives one answer, and sees the same key twice', async () => {
    const customer = await openSession(hubbub);
    beforeAnswer.set(customer.id, (response) => beforeAnswer.delete(customer.id) && fail(response));
    await customer.say('where is order 1001');
    expect(textsOf(await customer.replies(1))).toEqual(['Order 1001 is shipped.']);
    const [first, second] = service.callsOf(customer.id, '/order').map(({ headers }) => headers['webhook-id']);
    expect(second).toBe(first);
  });
});

test('an action waits for a yes through any node, runs once, and its late answer reaches customer and agent', async () => {
  const customer = await openSession(hubbub);
  const socket = await hubbub.second.socket(customer.user);
  await socket.subscribe(`session:${customer.id}`);
  const release = holdLookups(customer);
  await customer.say('cancel order 1001');
  await customer.replies(1);
  await act(customer, 'messages', { as: customer.user }, { text: 'no, I meant 1002' });
  expect((await customer.replies(2))[1]).toMatchObject({ text: 'Cancel order (order: 1002): shall I go ahead?' });
  expect(service.callsOf(customer.id, '/cancel')).toEqual([]);
  await Promise.all([customer.say('yes'), act(customer, 'messages', { as: customer.user }, { text: 'yes' })]);
  await eventually(() => expect(service.callsOf(customer.id, '/cancel')).toHaveLength(1));
  await act(customer, 'claim', asAgent());
  release();

  const statuses = ['confirming', 'confirming', 'uncertain', 'answered'];
  expect((await customer.replies(4)).map(({ status }) => status)).toEqual(statuses);
  await eventually(() => expect(socket.events.at(-1)).toMatchObject({ text: 'Cancelled 1002.' }));
  expect(service.callsOf(customer.id, '/cancel').map(({ body }) => body.slots)).toEqual([{ order: '1002' }]);
  await socket.close();
});

test('tabs that ask for the conversation at once, on any node, get the same one', async () => {
  const as = unique('user');
  const ask = (node, tab) => node.settle('POST', '/v1/sessions', { as, body: { reuse: true, context: { tab } } });
  const outcomes = await Promise.all([hubbub.first, hubbub.second, hubbub.first, hubbub.second].map(ask));
  const { session } = (await hubbub.second.get('/v1/sessions/current', { as })).body;
  expect(outcomes.map(({ result }) => result.id)).toEqual(Array(4).fill(session.id));
});

describe('handing over', () => {
  test('the bot says nothing after an agent takes over during a lookup', async () => {
    const customer = await openSession(hubbub);
    const agent = asAgent();
    const release = holdLookups(customer);
    await customer.say('where is order 1001');
    await customer.say('hello');
    await lookups(customer, 1);
    expect((await act(customer, 'claim', agent)).status).toBe('applied');
    await eventually(async () => expect(await customer.messages()).toHaveLength(2));
    release();
    await effectsDrained();
    await act(customer, 'messages', agent, { text: 'I am here.' });
    expect((await customer.messages()).map(({ from }) => from)).toEqual(['user', 'user', 'agent']);
  });

  test('a service that always fails brings an apology, a handoff and a dead letter, whose redrive is silent', async () => {
    const customer = await openSession(hubbub);
    beforeAnswer.set(customer.id, fail);
    await customer.say('where is order 1001');
    expect(await customer.replies(1)).toMatchObject([{ status: 'failed', text: expect.stringMatching(/^Sorry/) }]);
    expect(await customer.session()).toMatchObject({ status: 'waiting', handoff: { reason: 'failure' } });
    const letters = await hubbub.first.get(`/v1/admin/dead-letters?key=${customer.id}`, admin);
    expect(letters.body.items).toMatchObject([{ code: 'effect_failed', message: 'lookup-order' }]);

    await act(customer, 'claim', asAgent());
    beforeAnswer.delete(customer.id);
    const body = { ids: letters.body.items.map(({ id }) => id) };
    await hubbub.first.request('POST', '/v1/admin/dead-letters/redrive', { ...admin, body });
    await lookups(customer, 4);
    await effectsDrained();
    expect(await customer.messages()).toHaveLength(2);
  });

  test('agents see the queue, one wins the claim, and the bot gets the session back', async () => {
    const customer = await openSession(hubbub);
    const socket = await hubbub.first.socket('watcher', { roles: ['agent'] });
    await socket.subscribe('support:queue');
    const queued = async (query = '') =>
      (await hubbub.first.get(`/v1/support/queue?limit=100${query}`, asAgent())).body.items.map(({ id }) => id);
    await customer.say('I want to talk to a human');
    await eventually(async () => expect(await queued()).toContain(customer.id));
    await eventually(() => expect(socket.events.map(({ session }) => session.id)).toContain(customer.id));

    const names = Array.from({ length: 8 }, () => unique('agent'));
    const outcomes = await Promise.all(names.map((name) => act(customer, 'claim', asAgent(name))));
    expect(outcomes.filter(({ error }) => error?.code === 'already_claimed')).toHaveLength(7);
    const winner = names[outcomes.findIndex(({ status }) => status === 'applied')];
    await eventually(async () => expect(await queued(`&status=agent&agent=${winner}`)).toEqual([customer.id]));
    expect(await queued()).not.toContain(customer.id);
    for (const [action, body] of [['messages', { text: 'Me too' }], ['release'], ['close']]) {
      expect((await act(customer, action, asAgent(), body)).error.code).toBe('already_claimed');
    }

    await act(customer, 'messages', asAgent(winner), { text: 'Sorted.' });
    await act(customer, 'release', asAgent(winner));
    await customer.say('where is order 1001');
    await customer.replies(2);
    expect((await customer.messages()).map(({ from }) => from)).toEqual(['user', 'bot', 'agent', 'user', 'bot']);
    await act(customer, 'close', asAgent(winner));
    expect((await act(customer, 'messages', { as: customer.user }, { text: 'hi' })).error.code).toBe('session_closed');
    await socket.close();
  });
});

test('only its owner and agents can read, write, list or follow a session', async () => {
  const customer = await openSession(hubbub);
  await customer.say('hello');
  await customer.replies(1);
  const stranger = { token: tokenFor('mallory', { roles: ['moderator', 'admin'] }) };
  const statusOf = async (method, path, who, body?) =>
    (await hubbub.first.request(method, path, { ...who, body })).status;
  for (const path of [customer.path, `${customer.path}/messages`]) {
    expect(await Promise.all([stranger, {}, asAgent()].map((who) => statusOf('GET', path, who)))).toEqual([
      404, 401, 200,
    ]);
  }
  expect(await statusOf('POST', `${customer.path}/messages`, stranger, { text: 'hi' })).toBe(404);
  for (const action of ['close', 'release', 'handoff']) {
    expect(await statusOf('POST', `${customer.path}/${action}`, stranger)).toBe(404);
  }
  expect(await statusOf('POST', `${customer.path}/claim`, { as: customer.user })).toBe(403);
  expect(await statusOf('GET', '/v1/support/queue', { as: customer.user })).toBe(403);
  expect(await statusOf('POST', `/v1/actors/supportSession/${customer.id}/close`, { as: customer.user })).toBe(403);
  const socket = await hubbub.first.socket('mallory');
  for (const channel of [`session:${customer.id}`, 'support:queue']) {
    expect(await socket.subscribe(channel)).toMatchObject({ type: 'error', code: 'forbidden' });
  }
  await socket.close();

  const listed = async (who) => (await hubbub.second.get('/v1/sessions', who)).body.items.map(({ id }) => id);
  await eventually(async () => expect(await listed({ as: customer.user })).toEqual([customer.id]));
  expect(await listed(stranger)).toEqual([]);
});

test('after kill -9 during lookups, each message is answered once, in order, and never after a takeover', async () => {
  const [patient, takenOver, unlucky] = await Promise.all([1, 2, 3].map(() => openSession(hubbub)));
  // Each change of owner may repeat a call, under the same key.
  const calledAtLeast = (customer, count) =>
    eventually(() => expect(service.callsOf(customer.id, '/order').length).toBeGreaterThanOrEqual(count), 55_000);
  const key = { 'idempotency-key': unique() };
  for (const customer of [patient, takenOver, unlucky]) {
    holdLookups(customer);
    for (const text of ['where is my order', 'hello']) await customer.say(text);
    await customer.say('1001', key);
    await calledAtLeast(customer, 1);
  }
  await patient.say('thanks');
  await act(takenOver, 'claim', asAgent());
  await Promise.all(hubbub.nodes.map((node) => node.stop('SIGKILL')));
  beforeAnswer.clear();
  beforeAnswer.set(unlucky.id, fail);
  const callsBeforeKill = service.callsOf(takenOver.id, '/order').length;
  await hubbub.restart();
  await patient.say('1001', key);

  expect(textsOf(await patient.replies(5)).slice(2)).toEqual([
    'Which order?',
    'Order 1001 is shipped.',
    'Glad to help.',
  ]);
  expect(new Set(service.callsOf(patient.id, '/order').map(({ headers }) => headers['webhook-id'])).size).toBe(1);
  expect((await unlucky.replies(4)).at(-1).status).toBe('failed');
  await calledAtLeast(takenOver, callsBeforeKill + 1);
  await effectsDrained();
  await takenOver.replies(3);
}, 180_000);
