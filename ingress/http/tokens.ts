import { createDecoder, createSigner } from 'fast-jwt';
import { LRUCache } from 'lru-cache';
import type { TokenClaims } from '../../api/node-services.ts';
import type { Clock } from '../../platform/clock.ts';
import type { JwksConfig } from '../../platform/settings/engine-config.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { type Caller, MAX_USER_ID_BYTES, ROLES } from '../../protocol/envelope.ts';
import { problem } from '../../protocol/errors.ts';
import { keyProblem } from '../../protocol/plain-data.ts';
import { checkClaimPaths, readProviderClaims } from './provider-claims.ts';
import { type Claims, ProviderKeys, type Verifier, verifierFor } from './provider-keys.ts';

const MAX_TOKEN_LENGTH = 8192;
const CACHED_TOKEN_BYTES = 8 * 2 ** 20;
/** Checking a token again is also what keeps the provider's keys fresh. */
const PROVIDER_RECHECK_MS = 60_000;
const CLOCK_TOLERANCE_MS = 60_000;

export interface Identity {
  caller: Caller;
  claims: Claims;
  expiresAt: number;
}

/** What an adopter's backend does for each user. */
export function signToken(secret: string, claims: TokenClaims, lifetimeSeconds = 3600, now = Date.now()): string {
  const iat = Math.floor(now / 1000);
  return createSigner({ key: secret, algorithm: 'HS256' })({ iat, exp: iat + lifetimeSeconds, ...claims });
}

const invalid = (detail: string, field?: string) => problem('invalid_token', detail, { field });

function readText(value: unknown, name: string, maxBytes: number): string {
  const bad = keyProblem(value, maxBytes);
  if (bad) throw invalid(`The token's ${name} ${bad}.`, `token.${name}`);
  return value as string;
}

function toIdentity(claims: Claims, { name, picture, roles }: Claims = claims): Identity {
  const listed = roles ?? [];
  if (typeof claims.exp !== 'number') throw invalid("The token's exp is required.", 'token.exp');
  if (!Array.isArray(listed)) throw invalid("The token's roles must be a list.", 'token.roles');
  const caller: Caller = {
    id: readText(claims.sub, 'sub', MAX_USER_ID_BYTES),
    name: name ? readText(name, 'name', 256) : undefined,
    picture: picture ? readText(picture, 'picture', 2048) : undefined,
    roles: ROLES.filter((role) => listed.includes(role)),
  };
  return { caller, claims, expiresAt: claims.exp * 1000 };
}

const decode = createDecoder({ complete: true });

function headerOf(token: string): Claims {
  try {
    return decode(token).header;
  } catch {
    throw invalid('The token is malformed.');
  }
}

function checkSignature(token: string, verifiers: readonly Verifier[], expected: string): Claims {
  for (const verify of verifiers) {
    try {
      return verify(token);
    } catch {
      // Another key may fit.
    }
  }
  throw invalid(`The token is malformed, or is not signed with ${expected}.`);
}

/** Checks HS256 tokens against the secrets, and all others against the identity provider, if there is one. */
export class Tokens {
  readonly #verifiers: Verifier[];
  readonly #provider: { config: JwksConfig; keys: ProviderKeys } | undefined;
  readonly #clock: Clock;
  readonly #secret: string;
  /** A provider's token is checked again once its key may have been withdrawn. */
  readonly #verified = new LRUCache<string, { identity: Identity; recheckAt?: number }>({
    maxSize: CACHED_TOKEN_BYTES,
    sizeCalculation: (_, token) => 2 * token.length + 200,
  });

  constructor(secrets: readonly string[], jwks: JwksConfig | undefined, clock: Clock, logger?: Logger) {
    if (jwks) checkClaimPaths(jwks);
    this.#verifiers = secrets.map((key) => verifierFor(key, ['HS256']));
    this.#provider = jwks && { config: jwks, keys: new ProviderKeys(jwks.url, logger) };
    this.#clock = clock;
    this.#secret = secrets[0] as string;
  }

  sign(claims: TokenClaims, lifetimeSeconds: number): string {
    return signToken(this.#secret, claims, lifetimeSeconds, this.#clock());
  }

  /** Without a promise, unless the provider's keys are needed. Throws a Problem. */
  verify(token: string): Identity | Promise<Identity> {
    const known = this.#verified.get(token);
    if (known && this.#clock() < known.identity.expiresAt) {
      if (known.recheckAt === undefined || performance.now() < known.recheckAt) return known.identity;
    }
    if (token.length > MAX_TOKEN_LENGTH) throw invalid(`The token must be at most ${MAX_TOKEN_LENGTH} characters.`);
    const header = this.#provider && headerOf(token);
    if (!this.#provider || header?.alg === 'HS256') {
      return this.#admit(token, toIdentity(checkSignature(token, this.#verifiers, "HS256 and this server's secret")));
    }
    const { config, keys } = this.#provider;
    return keys.find(header?.kid).then((verifiers) => {
      const claims = checkSignature(token, verifiers, 'a key of the identity provider');
      const recheckAt = Math.min(keys.trustedUntil, performance.now() + PROVIDER_RECHECK_MS);
      return this.#admit(token, toIdentity(claims, readProviderClaims(claims, config)), recheckAt);
    });
  }

  #admit(token: string, identity: Identity, recheckAt?: number): Identity {
    const { nbf } = identity.claims;
    const now = this.#clock();
    if (now >= identity.expiresAt) throw invalid('The token has expired.', 'token.exp');
    if (nbf !== undefined && !(typeof nbf === 'number' && nbf * 1000 <= now + CLOCK_TOLERANCE_MS)) {
      throw invalid('The token is not valid yet.', 'token.nbf');
    }
    this.#verified.set(token, { identity, recheckAt });
    return identity;
  }
}
