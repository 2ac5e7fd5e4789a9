import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { SignJWT } from 'jose';
import { expect, onTestFinished, test, vi } from 'vitest';
import { signToken, Tokens } from '../../ingress/http/tokens.ts';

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

test("an identity provider's new key is taken up, and one that it withdraws stops working, without a restart", async () => {
  const [old, next] = ['old', 'next'].map((kid) => ({ kid, ...generateKeyPairSync('ec', { namedCurve: 'P-256' }) }));
  let published = [old];
  const provider = createServer((_, response) => {
    const keys = published?.map(({ kid, publicKey }) => ({ kid, ...publicKey.export({ format: 'jwk' }) }));
    response.writeHead(keys ? 200 : 500).end(JSON.stringify({ keys }));
  });
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => {
    vi.useRealTimers();
    provider.close().closeAllConnections();
  });
  const jwks = { url: `http://127.0.0.1:${provider.address().port}`, issuer: 'id', audience: 'hubbub' };
  const tokens = new Tokens(['s'.repeat(32)], jwks, () => Date.now());
  const sign = ({ kid, privateKey }) =>
    new SignJWT({ sub: kid, iss: 'id', aud: 'hubbub' })
      .setProtectedHeader({ alg: 'ES256', kid })
      .setExpirationTime('1d')
      .sign(privateKey);
  const [oldToken, nextToken] = [await sign(old), await sign(next)];
  const verdicts = async () => [await verdictOf(tokens, oldToken), await verdictOf(tokens, nextToken)];

  expect(await verdicts()).toEqual(['old', 'invalid_token']);
  published = [old, next];
  vi.advanceTimersByTime(MINUTE_MS / 2);
  expect(await verdicts()).toEqual(['old', 'next']);
  published = [next];
  vi.advanceTimersByTime(15 * MINUTE_MS);
  expect(await verdicts()).toEqual(['invalid_token', 'next']);
  published = undefined;
  vi.advanceTimersByTime(15 * MINUTE_MS);
  expect(await verdicts()).toEqual(['unavailable', 'unavailable']);
});
