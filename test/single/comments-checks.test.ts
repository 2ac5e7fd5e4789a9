// Checks and limits on a node whose database, log or clock misbehaves.
import { problem } from 'hubbub';
import { standardFeatures } from 'hubbub/features';
import { startHubbub } from 'hubbub/testing';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';

const HOUR_MS = 3_600_000;
const backend = { id: 'backend', roles: ['service'] };
let hubbub;
let node;

beforeAll(async () => {
  const probe = {
    name: 'probe',
    start(started) {
      node = started;
    },
  };
  const config = { features: [...standardFeatures, probe], moderation: { block: ['rat'], review: ['iffy'] } };
  hubbub = await startHubbub(config, { effects: 'real', logLevel: 'silent' });
}, 240_000);
afterAll(() => hubbub.close());

const write = (as, method, path, body?) => hubbub.request(method, path, { as, body });
async function post(as, target, text, parentId?) {
  await hubbub.advance(1000);
  return write(as, 'POST', `/v1/targets/${target}/comments`, { text, parentId });
}
const read = async (id) => (await hubbub.get(`/v1/comments/${id}`, { as: backend })).body;
function shiftClock(byMs) {
  const shifted = vi.spyOn(node, 'clock').mockImplementation(() => hubbub.now + byMs);
  onTestFinished(() => shifted.mockRestore());
  return shifted;
}

test('what cannot be checked is neither let through nor refused', async () => {
  const member = { id: 'member', claims: { targets: ['club'] } };
  await write(backend, 'PUT', '/v1/targets/club', { state: 'restricted', ownerId: 'owner' });
  await write(backend, 'PUT', '/v1/targets/strict', { approveAll: true });
  await write(backend, 'PUT', '/v1/moderation/bans/troll');
  const [inside, root] = [(await post(member, 'club', 'inside')).body.id, (await post('ann', 'open', 'root')).body.id];
  for (const as of ['ann', 'owner']) await write(as, 'PUT', '/v1/users/pest/block');

  const overloaded = vi.fn().mockRejectedValue(problem('overloaded', 'Too many requests are waiting.'));
  const faults = [vi.spyOn(node, 'read'), vi.spyOn(node.views, 'get')].map((spy) => spy.mockImplementation(overloaded));
  const others = [
    await write('stranger', 'PUT', `/v1/comments/${inside}/like`),
    await write('stranger', 'POST', `/v1/comments/${inside}/reports`),
    await write('member', 'PATCH', `/v1/comments/${inside}`, { text: 'no longer a member' }),
    await write('owner', 'DELETE', `/v1/comments/${inside}`),
    await write('troll', 'PUT', '/v1/users/ann/follow'),
  ];
  const posts = [
    ['hidden', await post('pest', 'open', 'to a blocker', root)],
    ['hidden', await post({ ...member, id: 'pest' }, 'club', "under a blocker's target")],
    ['hidden', await post('stranger', 'club', 'uninvited')],
    ['hidden', await post('troll', 'open', 'banned')],
    ['hidden', await post('bob', 'open', 'a rat')],
    ['held', await post('bob', 'open', 'iffy')],
    ['held', await post('bob', 'strict', 'needs approval')],
    ['visible', await post('bob', 'open', 'welcome', root)],
    ['visible', await post(member, 'club', 'invited')],
  ];
  for (const fault of faults) fault.mockRestore();

  expect(others.map(({ status }) => status)).toEqual(Array(5).fill(503));
  expect(await read(inside)).toMatchObject({ text: 'inside', likeCount: 0 });
  for (const [status, { body, outcome }] of posts) {
    expect(outcome.result.status).toBe('held');
    expect(await read(body.id)).toMatchObject({ status });
  }
  expect((await write('owner', 'DELETE', `/v1/comments/${inside}`)).outcome.status).toBe('applied');
  expect(await hubbub.deadLetters()).toEqual([]);
});

test('a comment that the log would not take costs no allowance, and is no repeat', async () => {
  const send = () => hubbub.post('/v1/targets/t/comments', { text: 'again' }, { as: 'cy', settle: false });
  await hubbub.sql('alter table hubbub.log add constraint is_full check (false) not valid');
  const statuses = [];
  for (let attempt = 0; attempt < 6; attempt++) statuses.push((await send()).status);
  await hubbub.sql('alter table hubbub.log drop constraint is_full');
  expect([...statuses, (await send()).status]).toEqual([503, 503, 503, 503, 503, 503, 202]);
});

test('limits go by the time that has passed, whichever way the clock jumps', async () => {
  for (const text of 'abcd') expect((await post('di', 't', text)).status).toBe(202);
  shiftClock(-HOUR_MS);
  expect((await post('di', 't', 'e')).status).toBe(202);
  shiftClock(48 * HOUR_MS);
  const { body, headers } = await post('di', 't', 'f');
  expect([body.code, headers['retry-after']]).toEqual(['rate_limited', '55']);
});

test('a clock that was ahead dates no later reply, and ends no streak', async () => {
  const root = (await post('ed', 't', 'root')).body.id;
  const checkIn = async () => (await write('ed', 'POST', '/v1/me/check-ins')).outcome.result.streak;
  await checkIn();
  const ahead = shiftClock(96 * HOUR_MS);
  await post('flo', 't', 'from the future', root);
  await checkIn();
  ahead.mockRestore();

  const reply = (await post('gil', 't', 'from today', root)).body.id;
  expect((await read(reply)).createdAt).toBe(new Date(hubbub.now).toISOString());
  await hubbub.advance(24 * HOUR_MS);
  expect((await hubbub.get('/v1/me/check-ins', { as: 'ed' })).body.checkedInToday).toBe(false);
  expect(await checkIn()).toBe(2);
});

test('words that were stored under an earlier folding still match, and can be removed', async () => {
  await hubbub.sql(`insert into moderation_words values ('block/zzz', 'block', 'Scheiße', true)`);
  await write(backend, 'PATCH', '/v1/moderation/words', { add: { block: ['other'] } });
  expect((await post('hal', 't', 'SCHEISSE')).status).toBe(422);
  await write(backend, 'PATCH', '/v1/moderation/words', { remove: { block: ['scheiße'] } });
  expect((await post('hal', 't', 'scheiße')).status).toBe(202);
});
