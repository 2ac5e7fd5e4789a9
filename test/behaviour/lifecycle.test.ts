import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { SignJWT } from 'jose';
import { afterAll, describe, expect, test } from 'vitest';
import { forEach, upTo } from '../../loadtest/lab/client.ts';
import { eventually, isCluster, unique } from '../support/hubbub.ts';
import { runCommand, SECRET } from '../support/node.ts';
import { gate, startService, useWorkshop } from '../support/workshop.ts';

const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const provider = createServer((_, response) =>
  response.end(JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] })),
);
await once(provider.listen(0, '127.0.0.1'), 'listening');
const stalled = gate();
const service = await startService(() => stalled.opened.then(() => [200, 'ok']));
afterAll(() => {
  provider.close().closeAllConnections();
  service.close();
});

const jwks = {
  url: `http://127.0.0.1:${provider.address().port}`,
  issuer: 'https://id.example',
  audience: 'hubbub',
  rolesClaim: 'groups',
  roles: { staff: 'admin' },
};
const { hubbub, ask, post } = useWorkshop({ jwks, backlogLimit: 300 }, { SERVICE_URL: service.url });

describe("an identity provider's token", () => {
  const sign = (claims, key = privateKey) =>
    new SignJWT({ sub: 'eve', iss: jwks.issuer, aud: jwks.audience, ...claims })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('1h')
      .sign(key);
  const audit = async (token) => (await post('ledger', 'k', 'audit', {}, { token: await token })).status;

  test('has only the roles that the config maps', async () => {
    expect(
      (await ask('ledger', 'k', 'audit', {}, { token: await sign({ groups: ['staff', 'service', 'constructor'] }) }))
        .result,
    ).toEqual({ id: 'eve', roles: ['admin'] });
    expect(await audit(sign({ roles: ['admin'] }))).toBe(403);
  });

  test('is refused for another issuer, audience or key', async () => {
    const otherKey = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
    for (const token of [sign({ iss: 'https://other.example' }), sign({ aud: 'other' }), sign({}, otherKey)])
      expect(await audit(token)).toBe(401);
  });
});

test('`hubbub token` makes a token that the server takes', async () => {
  const { stdout } = await runCommand(['token', 'root', '--role', 'admin', '--role', 'agent'], hubbub.env);
  expect((await ask('ledger', 'k', 'audit', {}, { token: stdout.trim() })).result).toEqual({
    id: 'root',
    name: 'root',
    roles: ['agent', 'admin'],
  });
  expect(await runCommand(['token', 'root', '--role', 'king'], hubbub.env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('moderator'),
  });
});

test('work that piles up makes its partition refuse writes until it has drained', async () => {
  const key = unique();
  await ask('errand', key, 'call', { effect: 'narrow', texts: upTo(310).map(String) });
  const refusal = await eventually(async () => {
    const response = await post('errand', key, 'note', { text: 'a' });
    expect(response.status).toBe(503);
    return response;
  });
  expect([refusal.body.code, refusal.headers.get('retry-after')]).toEqual(['overloaded', '1']);
  stalled.open();
  await eventually(async () => expect((await post('errand', key, 'note', { text: 'a' })).status).toBe(202));
});

test('SIGTERM under load exits cleanly, every accepted write survives, and the secret can change meanwhile', async () => {
  const name = unique();
  const add = (index) =>
    post('ledger', `${index}`, 'add', { names: [name], amount: 1 }, { headers: { 'idempotency-key': name } });
  const accepted = new Map();
  const sending = forEach(upTo(3000), 30, async (index) => {
    const response = await add(index).catch(() => undefined);
    if (response?.status === 202) accepted.set(index, response.body.eventId);
  });
  await eventually(() => expect(accepted.size).toBeGreaterThan(100));
  expect(await Promise.all(hubbub.nodes.map((node) => node.stop('SIGTERM')))).toEqual(hubbub.nodes.map(() => 0));
  for (const { output } of hubbub.nodes) expect(output).not.toContain('without waiting');
  await sending;

  await hubbub.restart('SIGTERM', { HUBBUB_SECRET: 'n'.repeat(32), HUBBUB_PREVIOUS_SECRET: SECRET });
  await forEach(accepted, 20, ([, eventId]) =>
    eventually(async () =>
      expect((await hubbub.second.get(`/v1/events/${eventId}`, { as: 'ann' })).body.status).toBe('applied'),
    ),
  );
  const [[index, eventId]] = accepted;
  expect((await add(index)).body.eventId).toBe(eventId);
}, 120_000);

test('another partition count is refused', async () => {
  if (!isCluster) await hubbub.first.stop();
  const { code, stderr } = await runCommand(['start'], { ...hubbub.env, CONFIG: '{"partitions":8}' });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^hubbub: .*16 partitions/)]);
});
