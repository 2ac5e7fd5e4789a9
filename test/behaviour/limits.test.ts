import { describe, expect, test } from 'vitest';
import { upTo } from '../../loadtest/lab/client.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { admin, names, service, useSocial } from '../support/social.ts';

const countOf = (responses, status) => responses.filter((response) => response.status === status).length;
const post = (node, as, options = {}, target = 'video') =>
  node.request('POST', `/v1/targets/${target}/comments`, { as, body: { text: unique() }, ...options });

describe('with two comments a minute and the default for other writes', () => {
  const { hubbub, write, comment, expectBody, expectStatus, setTarget } = useSocial({
    config: {
      limits: { comments: { perSecond: 100, perMinute: 2 }, searches: { perMinute: 3 } },
      moderation: { block: ['rat'], flooding: { repeats: 1 } },
    },
  });
  const nodeFor = (index) => (index % 2 ? hubbub.first : hubbub.second);

  test("a user's allowance is shared by the nodes, and is theirs alone", async () => {
    const [user, other] = names(2);
    const responses = await Promise.all(upTo(10).map((index) => post(nodeFor(index), user)));
    expect([countOf(responses, 202), countOf(responses, 429)]).toEqual([2, 8]);
    const { body, headers } = responses.find(({ status }) => status === 429);
    expect(body).toMatchObject({ code: 'rate_limited', detail: expect.stringContaining('2 a minute') });
    expect(Number(headers.get('retry-after'))).toSatisfy((seconds) => seconds >= 1 && seconds <= 60);
    expect((await post(hubbub.first, other)).status).toBe(202);
    await write(user, 'PUT', '/v1/targets/video/like');
  });

  test('C5: a retry through another node is the same comment, and is not charged', async () => {
    const [user, target] = names(2);
    await comment(user, unique(), 'The first of two');
    const request = { body: { text: 'Once' }, headers: { 'idempotency-key': 'k' } };
    const responses = await Promise.all(upTo(6).map((index) => post(nodeFor(index), user, request, target)));
    responses.push(await post(hubbub.second, user, request, target));
    for (const { status, body } of responses)
      expect({ status, body }).toEqual({ status: 202, body: responses[0].body });
    await expectBody(`/v1/targets/${target}/comments`, { items: [{ id: responses[0].body.id }] });
    expect((await post(hubbub.second, user, { headers: request.headers })).status).toBe(429);
  });

  test('a refused request is not let through by its key', async () => {
    const user = unique();
    for (const text of ['One', 'Two']) await comment(user, unique(), text);
    const request = { body: { text: 'Three' }, headers: { 'idempotency-key': 'k' } };
    for (const index of upTo(2)) expect((await post(nodeFor(index), user, request)).status).toBe(429);
  });

  test('a write that is refused for another reason costs nothing', async () => {
    const [user, closed] = names(2);
    await setTarget(closed, { state: 'deleted' });
    for (const _ of upTo(2)) {
      expect((await post(hubbub.first, user, { body: { text: '' } })).status).toBe(400);
      expect((await post(hubbub.first, user, { body: { text: 'a rat' } })).status).toBe(422);
      expect((await post(hubbub.first, user, {}, closed)).status).toBe(404);
    }
    for (const status of [202, 202, 429]) expect((await post(hubbub.first, user)).status).toBe(status);
  });

  test('a comment that is refused as flooding costs nothing, on any node', async () => {
    const user = unique();
    const codes = [];
    for (const [index, text] of ['same', 'same', 'same', 'other', 'third'].entries())
      codes.push((await post(nodeFor(index), user, { body: { text } })).body.code);
    expect(codes).toEqual([undefined, 'flooding', 'flooding', undefined, 'rate_limited']);
  });

  test("a target's own rate takes the place of the user's allowance there", async () => {
    const [user, live] = names(2);
    await write(service, 'PUT', `/v1/targets/${live}`, { commentRate: { perMinute: 4 } });
    await setTarget(live, { ownerId: 'host' });
    const responses = await Promise.all(upTo(6).map(() => post(hubbub.first, user, {}, live)));
    expect([countOf(responses, 202), countOf(responses, 429)]).toEqual([4, 2]);
    expect((await post(hubbub.second, user, {}, live)).body.detail).toContain('here are limited to 4 a minute');
    expect((await post(hubbub.first, user)).status).toBe(202);
    await write(service, 'PUT', `/v1/targets/${live}`, { commentRate: null });
    await eventually(async () => expect((await post(hubbub.first, user, {}, live)).status).toBe(202));
  });

  test('searches are limited for each user, and without a token for each address', async () => {
    for (const as of [unique(), undefined]) {
      const responses = await Promise.all(
        upTo(5).map((index) => nodeFor(index).get('/v1/comments/search?q=x', { as })),
      );
      expect([countOf(responses, 200), countOf(responses, 429)]).toEqual([3, 2]);
    }
  });

  test('a service has no allowance of its own, but uses that of the user it acts for', async () => {
    const user = unique();
    for (const _ of upTo(3)) expect((await post(hubbub.first, undefined, service)).status).toBe(202);
    const acting = { ...service, headers: { 'hubbub-user': user } };
    for (const _ of upTo(2)) expect((await post(hubbub.first, undefined, acting)).status).toBe(202);
    expect((await post(hubbub.second, user)).status).toBe(429);
  });

  test('C3: twenty likes at once, then twenty unlikes', async () => {
    const [ann, bob, target] = names(3);
    const path = `/v1/targets/${target}/like`;
    await write(ann, 'PUT', path);
    await Promise.all(upTo(20).map(() => write(bob, 'PUT', path)));
    await expectBody(`/v1/targets/${target}`, { likeCount: 2 });
    await Promise.all(upTo(20).map(() => write(bob, 'DELETE', path)));
    await expectBody(`/v1/targets/${target}`, { likeCount: 1 });
  });

  test('an operator switches one kind of work off and on for every node', async () => {
    const [user, target] = names(2);
    await expectStatus(403, 'PATCH', '/v1/admin/switches', user);
    await write(admin, 'PATCH', '/v1/admin/switches', { likes: 'off' });
    await expectBody('/v1/admin/switches', { views: 'auto', deepPages: 'auto', likes: 'off' }, admin);
    for (const node of hubbub.nodes) {
      const like = () => node.request('PUT', `/v1/targets/${target}/like`, { as: unique() });
      await eventually(async () => expect((await like()).body).toMatchObject({ status: 503, code: 'switched_off' }));
    }
    await write(user, 'POST', `/v1/targets/${target}/views`);
    await write(admin, 'PATCH', '/v1/admin/switches', { likes: 'auto' });
    await expectStatus(202, 'PUT', `/v1/targets/${target}/like`, user);
  });
});

describe('with a low overall limit', () => {
  const { hubbub, write } = useSocial({ config: { limits: { overall: { perSecond: 3 } } } });

  test('the nodes together take no more, and an operator still gets through', async () => {
    const startedAt = Date.now();
    const responses = await Promise.all(
      names(120).map((as, index) => hubbub.nodes.at(index % 2 ? 0 : -1).request('POST', '/v1/me/check-ins', { as })),
    );
    const windowCount = Math.floor((Date.now() - startedAt) / 1000) + 1;
    expect(countOf(responses, 202)).toSatisfy((count) => count >= 3 && count <= 3 * windowCount);
    const { body, headers } = responses.find(({ status }) => status === 429);
    expect([body.code, headers.get('retry-after')]).toEqual(['too_busy', '1']);
    await Promise.all(upTo(10).map(() => write(admin, 'PATCH', '/v1/admin/switches', {})));
  });
});
