import { createSigner, createVerifier } from 'fast-jwt';
import { createRemoteJWKSet, decodeProtectedHeader, errors, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../../platform/clock.ts';
import { toError } from '../../platform/errors.ts';
import type { JwksConfig } from '../../platform/settings/engine-config.ts';
import { type Caller, MAX_USER_ID_BYTES, ROLES, type Role } from '../../protocol/envelope.ts';
import { isProblem, problem } from '../../protocol/errors.ts';
import { keyProblem } from '../../protocol/plain-data.ts';

const MAX_TOKEN_LENGTH = 8192;
const CACHED_TOKEN_BYTES = 8 * 2 ** 20;
/** So that a key which the provider has withdrawn stops working. */
const CACHED_FOR_MS = 300_000;
const CLOCK_TOLERANCE_MS = 60_000;
const PUBLIC_KEY_ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
];

type Claims = Record<string, unknown>;

export interface Identity {
  caller: Caller;
  claims: Claims;
  expiresAt: number;
}

export interface TokenClaims extends Claims {
  sub: string;
  name?: string;
  picture?: string;
  roles?: readonly Role[];
}

/** What an adopter's backend does for each user. */
export function signToken(secret: string, claims: TokenClaims, lifetimeSeconds = 3600, now = Date.now()): string {
  const iat = Math.floor(now / 1000);
  return createSigner({ key: secret, algorithm: 'HS256' })({ iat, exp: iat + lifetimeSeconds, ...claims });
}

const invalid = (detail: string, field?: string) => problem('invalid_token', detail, { field });

function readText(claims: Claims, name: string, maxBytes: number): string {
  const bad = keyProblem(claims[name], maxBytes);
  if (bad) throw invalid(`The token's ${name} ${bad}.`, `token.${name}`);
  return claims[name] as string;
}

function toIdentity(claims: Claims, roles: unknown): Identity {
  if (typeof claims.exp !== 'number') throw invalid("The token's exp is required.", 'token.exp');
  if (!Array.isArray(roles)) throw invalid("The token's roles must be a list.", 'token.roles');
  const caller: Caller = {
    id: readText(claims, 'sub', MAX_USER_ID_BYTES),
    name: claims.name ? readText(claims, 'name', 256) : undefined,
    picture: claims.picture ? readText(claims, 'picture', 2048) : undefined,
    roles: ROLES.filter((role) => roles.includes(role)),
  };
  return { caller, claims, expiresAt: claims.exp * 1000 };
}

/** Checks HS256 tokens against the secrets, and all others against the identity provider, if there is one. */
export class Tokens {
  readonly #verifiers: ((token: string) => Claims)[];
  readonly #provider: { config: JwksConfig; keys: ReturnType<typeof createRemoteJWKSet> } | undefined;
  readonly #clock: Clock;
  readonly #secret: string;
  readonly #verified = new LRUCache<string, { identity: Identity; verifiedAt: number }>({
    maxSize: CACHED_TOKEN_BYTES,
    sizeCalculation: (_, token) => 2 * token.length + 200,
  });

  constructor(secrets: readonly string[], jwks: JwksConfig | undefined, clock: Clock) {
    // Times are checked here, against the clock that was handed in.
    const options = { algorithms: ['HS256' as const], ignoreExpiration: true, ignoreNotBefore: true };
    this.#verifiers = secrets.map((key) => createVerifier({ key, ...options }));
    this.#provider = jwks && { config: jwks, keys: createRemoteJWKSet(new URL(jwks.url)) };
    this.#clock = clock;
    this.#secret = secrets[0] as string;
  }

  sign(claims: TokenClaims, lifetimeSeconds: number): string {
    return signToken(this.#secret, claims, lifetimeSeconds, this.#clock());
  }

  /** Without a promise, unless the provider's keys are needed. Throws a Problem. */
  verify(token: string): Identity | Promise<Identity> {
    const now = this.#clock();
    const known = this.#verified.get(token);
    if (known && now < known.identity.expiresAt && now - known.verifiedAt < CACHED_FOR_MS) return known.identity;
    if (token.length > MAX_TOKEN_LENGTH) throw invalid(`The token must be at most ${MAX_TOKEN_LENGTH} characters.`);
    if (this.#provider && !isSharedSecretToken(token)) {
      return this.#askProvider(token).then((identity) => this.#admit(token, identity, now));
    }
    const claims = this.#checkSignature(token);
    return this.#admit(token, toIdentity(claims, claims.roles ?? []), now);
  }

  #admit(token: string, identity: Identity, now: number): Identity {
    const { nbf } = identity.claims;
    if (now >= identity.expiresAt) throw invalid('The token has expired.', 'token.exp');
    if (nbf !== undefined && !(typeof nbf === 'number' && nbf * 1000 <= now + CLOCK_TOLERANCE_MS)) {
      throw invalid('The token is not valid yet.', 'token.nbf');
    }
    this.#verified.set(token, { identity, verifiedAt: now });
    return identity;
  }

  #checkSignature(token: string): Claims {
    for (const verify of this.#verifiers) {
      try {
        return verify(token);
      } catch {
        // The previous secret may fit.
      }
    }
    throw invalid("The token is malformed, or is not signed with HS256 and this server's secret.");
  }

  async #askProvider(token: string): Promise<Identity> {
    const { config, keys } = this.#provider as { config: JwksConfig; keys: ReturnType<typeof createRemoteJWKSet> };
    const { issuer, audience, rolesClaim, roles = {} } = config;
    const times = { currentDate: new Date(this.#clock()), clockTolerance: CLOCK_TOLERANCE_MS / 1000 };
    try {
      const { payload } = await jwtVerify(token, keys, {
        issuer,
        audience,
        algorithms: PUBLIC_KEY_ALGORITHMS,
        ...times,
      });
      const groups = [(rolesClaim && payload[rolesClaim]) ?? []].flat();
      return toIdentity(
        payload,
        groups.map((group) => roles[String(group)]),
      );
    } catch (error) {
      if (isProblem(error)) throw error;
      const isOutage =
        !(error instanceof errors.JOSEError) ||
        ['ERR_JWKS_TIMEOUT', 'ERR_JOSE_GENERIC', 'ERR_JWKS_INVALID'].includes(error.code);
      if (isOutage)
        throw problem('unavailable', "The identity provider's keys cannot be fetched.", { retryAfterSeconds: 1 });
      throw invalid(`The token was refused: ${toError(error).message}.`);
    }
  }
}

function isSharedSecretToken(token: string): boolean {
  try {
    return decodeProtectedHeader(token).alg === 'HS256';
  } catch {
    throw invalid('The token is malformed.');
  }
}
