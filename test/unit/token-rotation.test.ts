import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { SignJWT } from 'jose';
import { expect, onTestFinished, test, vi } from 'vitest';
import { signToken, Tokens } from '../../ingress/http/tokens.ts';
import { closed, compileCheck } from '../../platform/schema.ts';
import { EngineConfigSchema } from '../../platform/settings/engine-config.ts';

const MINUTE_MS = 60_000;
const verdictOf = async (tokens: Tokens, token: string) => {
  try {
    return (await tokens.verify(token)).caller.id;
  } catch (error) {
    return error.code;
  }
};

test('while the secret changes, nodes one step apart take all tokens in use, and at the end none takes the old', async () => {
  const [old, next] = ['o'.repeat(32), 'n'.repeat(32)];
  const steps = [[old], [old, next], [next, old], [next]].map((secrets) => new Tokens(secrets, undefined, Date.now));
  for (const [index, node] of steps.entries()) {
    for (const neighbour of steps.slice(Math.max(0, index - 1), index + 2))
      expect(await verdictOf(neighbour, node.sign({ sub: 'ann' }, 60))).toBe('ann');
  }
  expect(await verdictOf(steps.at(-1), signToken(old, { sub: 'ann' }))).toBe('invalid_token');
});

const newKey = (kid: string, alg = 'ES256') => {
  const types = { ES256: ['ec', { namedCurve: 'P-256' }], EdDSA: ['ed25519'] };
  return { kid, alg, ...generateKeyPairSync(...(types[alg] ?? ['rsa', { modulusLength: 2048 }])) };
};
const [old, next, rsa] = [newKey('old'), newKey('next'), newKey('rsa', 'RS256')];
const sign = ({ kid, alg, privateKey }, claims = {}) =>
  new SignJWT({ sub: kid, iss: 'id', aud: 'hubbub', ...claims })
    .setProtectedHeader({ alg, kid })
    .setExpirationTime('1d')
    .sign(privateKey);

/** It fails while `keys` is undefined. */
async function startProvider(keys, config = {}) {
  const provider = { keys, requests: [] };
  const server = createServer(({ headers }, response) => {
    provider.requests.push(headers);
    const jwks = provider.keys?.map(({ kid, publicKey }) => ({ kid, ...publicKey.export({ format: 'jwk' }) }));
    response.writeHead(jwks ? 200 : 500).end(JSON.stringify({ keys: jwks }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  onTestFinished(() => {
    vi.useRealTimers();
    server.close().closeAllConnections();
  });
  const url = `http://${config.login ?? ''}127.0.0.1:${server.address().port}`;
  const jwks = { issuer: 'id', audience: 'hubbub', ...config, url };
  return Object.assign(provider, { tokens: new Tokens(['s'.repeat(32)], jwks, () => Date.now()) });
}

test("an identity provider's new key is taken up, and one that it withdraws stops working, without a restart", async () => {
  const provider = await startProvider([old]);
  const [oldToken, nextToken] = [await sign(old), await sign(next)];
  const verdicts = async () => [
    await verdictOf(provider.tokens, oldToken),
    await verdictOf(provider.tokens, nextToken),
  ];

  expect(await verdicts()).toEqual(['old', 'invalid_token']);
  provider.keys = [old, next];
  vi.advanceTimersByTime(MINUTE_MS / 2);
  expect(await verdicts()).toEqual(['old', 'next']);
  provider.keys = [next];
  vi.advanceTimersByTime(15 * MINUTE_MS);
  expect(await verdicts()).toEqual(['invalid_token', 'next']);
  provider.keys = undefined;
  vi.advanceTimersByTime(15 * MINUTE_MS);
  expect(await verdicts()).toEqual(['unavailable', 'unavailable']);
});

test('a withdrawn key stops working in time even if the clock steps back', async () => {
  const provider = await startProvider([old]);
  const token = await sign(old);
  expect(await verdictOf(provider.tokens, token)).toBe('old');
  provider.keys = [next];
  vi.setSystemTime(Date.now() - 60 * MINUTE_MS);
  vi.advanceTimersByTime(15 * MINUTE_MS);
  expect(await verdictOf(provider.tokens, token)).toBe('invalid_token');
});

test('while the provider is down, new tokens pass until its keys are 15 minutes old, and share their fetches', async () => {
  const provider = await startProvider([old]);
  const verdictFor = async (sub) => verdictOf(provider.tokens, await sign(old, { sub }));
  expect(await verdictFor('first')).toBe('first');
  provider.keys = undefined;
  vi.advanceTimersByTime(14 * MINUTE_MS);
  for (const sub of 'abcdefghij') expect(await verdictFor(sub)).toBe(sub);
  expect(await verdictOf(provider.tokens, await sign(next))).toBe('unavailable');
  expect(provider.requests).toHaveLength(2);
  vi.advanceTimersByTime(MINUTE_MS);
  expect(await verdictFor('a')).toBe('unavailable');
  provider.keys = [old];
  vi.advanceTimersByTime(5000);
  expect(await verdictFor('back')).toBe('back');
});

test("each kind of key verifies its own tokens, and not a stranger's under its name", async () => {
  const keys = [old, rsa, { ...rsa, kid: 'pss', alg: 'PS384' }, newKey('edwards', 'EdDSA')];
  const { tokens, requests } = await startProvider(keys, { login: 'ann:p%40ss@' });
  for (const key of keys) expect(await verdictOf(tokens, await sign(key))).toBe(key.kid);
  expect(requests[0].authorization).toBe(`Basic ${btoa('ann:p@ss')}`);
  const publicText = Buffer.from(rsa.publicKey.export({ type: 'spki', format: 'pem' }));
  const unsigned = (await sign(old)).replace(/^[^.]+(\.[^.]+\.).*/, `${btoa('{"alg":"none"} ')}$1`);
  const wrong = [
    await sign({ ...next, kid: 'old' }),
    await sign({ kid: 'rsa', alg: 'HS256', privateKey: publicText }),
    await sign(old, { iss: 'another' }),
    await sign(old, { aud: ['another'] }),
    await sign(old, { aud: undefined }),
    unsigned,
  ];
  for (const token of wrong) expect(await verdictOf(tokens, token)).toBe('invalid_token');
});

// The claims are model-written, in the shapes that each provider documents. The recipes are those of the docs.
const recipes = readFileSync('docs/identity.md', 'utf8');
test.each([
  [
    'Keycloak',
    { aud: 'account', azp: 'my-app', name: 'Ann', realm_access: { roles: ['offline_access', 'moderators'] } },
    { azp: 'other-app' },
  ],
  [
    'Supabase',
    {
      aud: 'authenticated',
      app_metadata: { roles: ['moderators'] },
      user_metadata: { full_name: 'Ann', roles: ['admins'] },
    },
    { iss: 'https://other.supabase.co/auth/v1' },
  ],
  [
    'Clerk',
    { aud: undefined, azp: 'https://www.example.com', name: 'Ann', metadata: { role: 'moderators' } },
    { azp: undefined },
  ],
  [
    'Amazon Cognito',
    { aud: undefined, client_id: 'APP_CLIENT_ID', username: 'Ann', 'cognito:groups': ['moderators'] },
    { client_id: 'other' },
  ],
  [
    'Auth0',
    {
      aud: ['https://hubbub.example.com', 'userinfo'],
      'https://example.com/name': 'Ann',
      'https://example.com/roles': ['moderators'],
    },
    { aud: 'userinfo' },
  ],
])("the recipe for %s gives a name and roles, and refuses another app's token", async (name, claims, otherApp) => {
  const { jwks } = JSON.parse(recipes.split(`### ${name}\n`)[1].split(/```(?:json)?/)[1]);
  expect(compileCheck(closed(EngineConfigSchema))({ jwks })).toBeUndefined();
  const { tokens } = await startProvider([rsa], jwks);
  const own = { sub: 'ann', iss: jwks.issuer, ...claims };
  expect((await tokens.verify(await sign(rsa, own))).caller).toEqual({ id: 'ann', name: 'Ann', roles: ['moderator'] });
  expect(await verdictOf(tokens, await sign(rsa, { ...own, ...otherApp }))).toBe('invalid_token');
});

test('roles from a claim that users can write are refused', async () => {
  await expect(startProvider([], { rolesClaim: 'user_metadata.roles' })).rejects.toThrow(
    /users can set for themselves/,
  );
});
