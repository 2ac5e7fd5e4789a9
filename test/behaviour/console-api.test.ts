import { expect, test } from 'vitest';
import { eventually, tokenFor, unique, useHubbub } from '../support/hubbub.ts';
import { adminToken, operatorOf } from '../support/operator.ts';
import { workshopOptions } from '../support/workshop.ts';

const hubbub = useHubbub(workshopOptions({ jaegerUrl: 'http://127.0.0.1:16686' }));
const { admin, call, sql } = operatorOf(hubbub);
const about = (token?) => hubbub.first.get('/v1/console', { token });

test('the page is served at each of its addresses, under a strict policy', async () => {
  for (const path of ['/console', '/console/', '/console/dead-letters']) {
    const { status, headers, body } = await hubbub.first.get(path);
    expect([status, headers.get('content-type')]).toEqual([200, 'text/html; charset=utf-8']);
    expect(headers.get('content-security-policy')).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    expect(headers.get('content-security-policy')).not.toMatch(/unsafe|https?:|\*/);
    expect(body).toContain('/console/main.js');
  }
  expect((await hubbub.first.get('/console/main.js')).headers.get('content-type')).toContain('javascript');
  expect((await hubbub.first.get('/')).body).toContain('/console/main.js');
});

test('an event is found by the start of its id, unless that names several', async () => {
  const note = { as: 'ann', body: { text: 'hello' }, headers: { 'idempotency-key': unique() } };
  const { eventId } = await hubbub.first.settle('POST', `/v1/actors/ledger/${unique()}/note`, note);
  const whole = await admin(`events/${eventId}`);
  for (const length of [12, 31, 40]) expect(await admin(`events/${eventId.slice(0, length)}`)).toEqual(whole);
  expect((await admin(`events/${'0'.repeat(12)}`)).status).toBe('unknown');
  const twin = eventId.slice(0, 12).padEnd(32, '0');
  await sql('insert into hubbub.outcomes (id, hour, partition) values ($1, 2000000, 0)', twin);
  expect((await call(`events/${eventId.slice(0, 12)}`)).body.detail).toContain('Give more of it');
});

test("only an admin learns the actor types and Jaeger's address", async () => {
  expect((await about()).status).toBe(401);
  expect((await about(tokenFor('ann'))).body).toEqual({
    user: { id: 'ann', name: 'ann', roles: [] },
    features: ['workshop'],
    actorTypes: [],
    jaegerUrl: null,
  });
  expect((await about(adminToken)).body).toMatchObject({
    actorTypes: expect.arrayContaining(['ledger']),
    jaegerUrl: 'http://127.0.0.1:16686',
  });
});

test("the playground's visitor has no role, and only staff get one", async () => {
  const ask = (token?) => hubbub.first.request('POST', '/v1/console/visitor', { token });
  expect([(await ask()).status, (await ask(tokenFor('ann'))).status]).toEqual([401, 403]);
  const { token } = (await ask(adminToken)).body;
  expect((await about(token)).body.user).toEqual({
    id: expect.stringMatching(/^playground:/),
    name: 'Visitor',
    roles: [],
  });
  expect((await ask(token)).status).toBe(403);
});

test("one node's feed shows what another accepted, and falls back to nothing", async () => {
  expect((await hubbub.first.get('/v1/admin/activity', { as: 'ann' })).status).toBe(403);
  const body = { names: ['rent'], amount: 1 };
  await eventually(async () => {
    await hubbub.first.settle('POST', `/v1/actors/ledger/${unique()}/add`, { as: 'ann', body });
    const { samples } = await admin('activity', undefined, hubbub.second);
    for (const figure of ['acceptedPerSecond', 'handledPerSecond', 'visibleMedianMs']) {
      expect(
        samples.some((sample) => sample[figure] > 0),
        figure,
      ).toBe(true);
    }
  });
  const idle = { acceptedPerSecond: 0, handledPerSecond: 0, visibleP99Ms: null, backlog: 0 };
  await eventually(async () => expect((await admin('activity')).samples.at(-1)).toMatchObject(idle));
});
