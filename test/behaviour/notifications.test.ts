import { afterAll, describe, expect, test } from 'vitest';
import { eventually, fixture, tokenFor, unique } from '../support/hubbub.ts';
import { idsOf, names, useSocial } from '../support/social.ts';
import { startService, workshopOf } from '../support/workshop.ts';

const relay = await startService(async () => [200, {}]);
afterAll(relay.close);
const secret = `whsec_${btoa('a webhook secret of thirty-two b')}`;
const webhooks = [{ name: 'phones', url: relay.url, secret, kinds: ['notification'] }];
const { hubbub, write, read, walk, expectBody, comment, setTarget } = useSocial({
  config: fixture('export-app.ts'),
  env: { CONFIG: JSON.stringify({ partitions: 16, webhooks }) },
});

const INBOX = '/v1/me/notifications';
const follow = (user, other, method = 'PUT') => write(user, method, `/v1/users/${other}/follow`);
const expectNotices = (user, notices) =>
  eventually(async () => expect(await walk(INBOX, user)).toMatchObject(notices), 40_000);
// The likes of a popular comment gather for up to a minute, which comments-time.test.ts checks on a test clock.
const endGathering = () => workshopOf(hubbub).sql("update hubbub.timers set due_at = 1 where name like 'likes/%'");
const expectUnread = (user, count) => expectBody(`${INBOX}/unread`, { count }, user);
const by = (...ids) => ids.map((id) => ({ id }));

async function listen(user) {
  const socket = await hubbub.second.socket(user);
  await socket.subscribe(`user:${user}`);
  return socket;
}

test('each kind of notice arrives, newest first, and none for your own acts', async () => {
  const [me, ann, target] = names(3);
  await setTarget(target, { ownerId: me });
  const mine = await comment(me, target, `Note to @${me}`);
  await comment(me, target, 'And another thing', mine);
  await write(me, 'PUT', `/v1/comments/${mine}/like`);
  await write(me, 'PUT', `/v1/targets/${target}/like`);

  const notices = [];
  async function expectNext(notice) {
    notices.unshift({ actors: [{ id: ann, name: ann }], count: 1, read: false, ...notice });
    await expectNotices(me, notices);
  }
  await expectNext({ kind: 'comment', target, text: 'Nice', commentId: await comment(ann, target, 'Nice') });
  await expectNext({ kind: 'reply', commentId: await comment(ann, target, `Yes, @${me}`, mine) });
  await expectNext({ kind: 'mention', commentId: await comment(ann, unique(), `看@${me}的`) });
  await write(ann, 'PUT', `/v1/comments/${mine}/like`);
  await expectNext({ kind: 'like', commentId: mine });
  await write(ann, 'PUT', `/v1/targets/${target}/like`);
  await expectNext({ kind: 'like', target, commentId: null });
  await follow(ann, me);
  await expectNext({ kind: 'follow', target: null });
  await expectUnread(me, 6);
  await expectNotices(ann, []);
});

describe.each(['comment', 'target'])('likes on a %s', (kind) => {
  async function likeable(owner) {
    const target = unique();
    if (kind === 'comment') return `/v1/comments/${await comment(owner, target, 'Hello')}/like`;
    await setTarget(target, { ownerId: owner });
    return `/v1/targets/${target}/like`;
  }

  test('C4: ten rounds of liking and unliking give one notice, which rings once', async () => {
    const [me, ann, bob] = names(3);
    const path = await likeable(me);
    const socket = await listen(me);
    await write(ann, 'PUT', path);
    await expectUnread(me, 1);
    await write(me, 'POST', `${INBOX}/read`);
    for (let round = 0; round < 10; round++) for (const method of ['DELETE', 'PUT']) await write(ann, method, path);
    await expectNotices(me, [{ kind: 'like', actors: by(ann), count: 1, read: true }]);

    // Someone new is news again, and comes after all that the rounds sent.
    await write(bob, 'PUT', path);
    await expectNotices(me, [{ actors: by(bob, ann), count: 2, read: false }]);
    const rings = () => socket.events.filter((event) => event.kind === 'notification');
    await eventually(() => expect(rings().map(({ notice }) => notice.count)).toEqual([1, 2]));
    await socket.close();
  });

  test('are grouped, and go when they are all taken back', async () => {
    const [me, last, ...fans] = names(42);
    const path = await likeable(me);
    await Promise.all([me, ...fans].map((fan) => write(fan, 'PUT', path)));
    await write(last, 'PUT', path);
    await endGathering();
    await expectNotices(me, [{ kind: 'like', count: 41, actors: [{ id: last }, {}, {}] }]);
    await expectUnread(me, 1);
    await Promise.all([last, ...fans].map((fan) => write(fan, 'DELETE', path)));
    await endGathering();
    await expectNotices(me, []);
    await expectUnread(me, 0);
    await write(me, 'POST', `${INBOX}/read`);
    await write('newcomer', 'PUT', path);
    await expectNotices(me, [{ count: 1, actors: by('newcomer'), read: false }]);
  });
});

test('following again gives no second notice', async () => {
  const [me, ann, bob] = names(3);
  for (const method of ['PUT', 'DELETE', 'PUT']) await follow(ann, me, method);
  await follow(bob, me);
  await expectNotices(me, [{ actors: by(bob) }, { actors: by(ann) }]);
});

test('marking as read goes up to a notice or to the end, and never back', async () => {
  const [me, ...fans] = names(6);
  const socket = await listen(me);
  for (const fan of fans) await follow(fan, me);
  await expectUnread(me, 5);
  const ids = idsOf(await walk(INBOX, me));
  for (const upTo of [ids[2], ids[4]]) await write(me, 'POST', `${INBOX}/read`, { upTo });
  expect(await read(`${INBOX}/unread`, me)).toEqual({ count: 2, hasMore: false });
  expect((await walk(INBOX, me)).map((notice) => notice.read)).toEqual([false, false, true, true, true]);
  await write(me, 'POST', `${INBOX}/read`, { upTo: '999' });
  await follow('latecomer', me);
  await expectUnread(me, 1);
  await eventually(() => expect(socket.events).toContainEqual({ kind: 'notification.read', upTo: ids[2] }));
  await socket.close();
});

test('a notice is pushed to its user alone, and to the webhook', async () => {
  const [me, ann, target] = names(3);
  const socket = await listen(me);
  const snoop = await hubbub.second.socket(ann);
  expect(await snoop.subscribe(`user:${me}`)).toMatchObject({ type: 'error', code: 'forbidden' });
  const commentId = await comment(ann, target, `Hello @${me}`);

  const event = { kind: 'notification', userId: me, notice: { kind: 'mention', actorIds: [ann], target, commentId } };
  await eventually(() => expect(socket.events).toMatchObject([event]));
  const relayed = () => relay.calls.map(({ body }) => body.data.event).filter(({ userId }) => userId === me);
  await eventually(() => expect(relayed()).toMatchObject([event]));
  await Promise.all([socket.close(), snoop.close()]);
});

test("a notice shows a comment's present text, and goes with the comment", async () => {
  const [me, ann, target] = names(3);
  const id = await comment(ann, target, 'Rude', await comment(me, target, 'Hello'));
  await expectNotices(me, [{ text: 'Rude' }]);
  await write(ann, 'PATCH', `/v1/comments/${id}`, { text: 'Polite' });
  await expectNotices(me, [{ text: 'Polite' }]);
  await write(ann, 'DELETE', `/v1/comments/${id}`);
  await expectNotices(me, []);
  await expectUnread(me, 0);
});

test("the target's state holds on notices, listed or pushed", async () => {
  const [me, ann, target] = names(3);
  const granted = (user) => ({ token: tokenFor(user, { targets: [target] }) });
  await setTarget(target, { state: 'restricted' });
  const socket = await listen(me);
  await comment(granted(ann), target, `A secret for @${me}`);

  await expectNotices(granted(me), [{ kind: 'mention', target }]);
  await expectNotices(me, []);
  await expectUnread(me, 0);
  await eventually(() => expect(socket.events).toHaveLength(1));
  expect(Object.keys(socket.events[0].notice)).toEqual(['id', 'createdAt']);
  await setTarget(target, { state: 'deleted' });
  await expectNotices(granted(me), []);
  await socket.close();
});

test('nothing from a blocked user reaches you, and their earlier notices go', async () => {
  const [me, pest, friend, target] = names(4);
  await setTarget(target, { ownerId: me });
  const mine = await comment(me, target, 'Hello');
  await follow(pest, me);
  await expectNotices(me, [{ kind: 'follow' }]);
  await write(me, 'PUT', `/v1/users/${pest}/block`);
  await expectNotices(me, []);

  const socket = await listen(me);
  await write(pest, 'PUT', `/v1/targets/${target}/like`);
  await write(pest, 'PUT', `/v1/comments/${mine}/like`);
  const elsewhere = unique();
  const root = await comment(pest, elsewhere, `Look, @${me}`);
  await comment(friend, elsewhere, `Leave @${me} alone`, root);
  await expectNotices(me, [{ kind: 'mention', actors: by(friend) }]);
  await eventually(() => expect(socket.events).toMatchObject([{ notice: { actorIds: [friend] } }]));
  await socket.close();
});
