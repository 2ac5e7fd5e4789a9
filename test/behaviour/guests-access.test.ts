import { describe, expect, test } from 'vitest';
import { eventually, isCluster, tokenFor, unique, useHubbub } from '../support/hubbub.ts';

const from = (address) => ({ 'x-forwarded-for': address });

describe('by default', () => {
  const hubbub = useHubbub({ nodeCount: 1 });

  test('nobody can become a guest, and an earlier guest can no longer write', async () => {
    expect((await hubbub.first.get('/v1/guests')).body).toEqual({ isEnabled: false });
    const token = tokenFor('guest:earlier', { hubbubGuest: true });
    for (const answer of [
      await hubbub.first.request('POST', '/v1/guests'),
      await hubbub.first.request('POST', '/v1/sessions', { token }),
    ]) {
      expect(answer).toMatchObject({ status: 403, body: { code: 'guests_off' } });
    }
  });
});

describe('with guests', () => {
  const perAddress = { identities: { perMinute: 100, perDay: 3 }, comments: { perDay: 2 } };
  const hubbub = useHubbub({
    config: { guests: { perAddress }, limits: { comments: { perSecond: 100 } }, trustedProxies: ['127.0.0.1'] },
  });
  const ask = (address, body?, node = hubbub.first) =>
    node.request('POST', '/v1/guests', { body, headers: from(address) });
  const guestAt = async (address, body?) => ({ token: (await ask(address, body)).body.token, headers: from(address) });

  test("a guest's comment, and its edit after approval, wait for a moderator", async () => {
    const guest = await guestAt('192.0.2.1', { name: ' Gus ' });
    const moderator = { token: tokenFor('mo', { roles: ['moderator'] }) };
    const { id, result } = await hubbub.first.settle('POST', `/v1/targets/${unique()}/comments`, {
      ...guest,
      body: { text: 'Hi' },
    });
    expect(result.status).toBe('held');
    expect((await hubbub.second.get(`/v1/comments/${id}`)).status).toBe(404);
    await hubbub.first.settle('POST', `/v1/moderation/comments/${id}/approve`, moderator);
    expect((await hubbub.second.get(`/v1/comments/${id}`)).body.author).toMatchObject({
      id: expect.stringMatching(/^guest:/),
      name: 'Gus',
    });

    for (const [method, path] of [
      ['POST', `/v1/comments/${id}/reports`],
      ['PUT', '/v1/users/ann/follow'],
      ['PUT', '/v1/targets/t/like'],
    ]) {
      expect((await hubbub.first.request(method, path, guest)).body.code, path).toBe('not_for_guests');
    }
    const edited = await hubbub.first.settle('PATCH', `/v1/comments/${id}`, { ...guest, body: { text: 'Spam' } });
    expect(edited.result.status).toBe('held');
  });

  test("a guest's name, which no moderator has seen, is in no notice and no profile", async () => {
    const guest = await guestAt('192.0.2.9', { name: 'Buy pills' });
    const { id } = await hubbub.first.settle('POST', `/v1/targets/${unique()}/comments`, {
      as: 'ann',
      body: { text: 'Hi' },
    });
    for (const liker of [guest, { as: 'bob' }]) await hubbub.first.settle('PUT', `/v1/comments/${id}/like`, liker);
    const { actors } = await eventually(async () => {
      const [notice] = (await hubbub.second.get('/v1/me/notifications', { as: 'ann' })).body.items;
      expect(notice.actors.map(({ name }) => name)).toEqual(['bob', null]);
      return notice;
    });
    expect((await hubbub.second.get(`/v1/users/${actors[1].id}`)).body.name).toBeNull();
  });

  test('a guest who gives a name stays the same guest, and earlier comments keep the name that was reviewed', async () => {
    const guest = await guestAt('192.0.2.10');
    const post = (who) =>
      hubbub.first.settle('POST', `/v1/targets/${unique()}/comments`, { ...who, body: { text: 'Hi' } });
    const nameless = await post(guest);
    const { body } = await hubbub.second.request('POST', '/v1/guests', { ...guest, body: { name: 'Gus' } });
    const renamed = { ...guest, token: body.token };
    const authorOf = async ({ id }) => (await hubbub.second.get(`/v1/comments/${id}`, renamed)).body.author;
    expect([await authorOf(nameless), await authorOf(await post(renamed))]).toMatchObject([
      { id: body.id, name: null },
      { id: body.id, name: 'Gus' },
    ]);
  });

  test.each([
    ['IPv4', ['192.0.2.2', '192.0.2.2', '::ffff:192.0.2.2', '192.0.2.2'], '192.0.2.3'],
    ['IPv6', ['2001:db8::1', '2001:db8::2', '2001:DB8:0:0:1::', '2001:db8:0:0:1:2:3:4'], '2001:db8:0:1::1'],
  ])(`one %s network gets few identities${isCluster ? ', through any node' : ''}`, async (_, addresses, neighbour) => {
    const answers = [];
    for (const [index, address] of [...addresses, neighbour].entries())
      answers.push(await ask(address, {}, index % 2 ? hubbub.second : hubbub.first));
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 429, 200]);
    expect(Number(answers[3].headers.get('retry-after'))).toBeGreaterThan(80_000);
  });

  test('new identities at one address share its comments, and a retry is free', async () => {
    const path = `/v1/targets/${unique()}/comments`;
    const post = ({ token, headers }) =>
      hubbub.second.request('POST', path, {
        token,
        body: { text: 'Hi' },
        headers: { ...headers, 'idempotency-key': 'k' },
      });
    const [one, two, three] = [await guestAt('192.0.2.4'), await guestAt('192.0.2.4'), await guestAt('192.0.2.4')];
    const user = { token: tokenFor(unique()), headers: from('192.0.2.4') };
    const statuses = [];
    for (const who of [one, one, two, three, two, user]) statuses.push((await post(who)).status);
    expect(statuses).toEqual([202, 202, 202, 429, 202, 202]);
  });

  test.each([
    { name: 'x'.repeat(41) },
    { name: 'a\nb' },
    { name: 'see https://example.com' },
    { roles: ['admin'] },
    { id: 'ann' },
  ])('%j is refused', async (body) => {
    expect((await ask('192.0.2.5', body)).body).toMatchObject({ status: 400, field: `body.${Object.keys(body)[0]}` });
  });
});
