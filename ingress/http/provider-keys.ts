import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { type Algorithm, createVerifier } from 'fast-jwt';
import { withoutCredentials } from '../../platform/credentials.ts';
import { toError } from '../../platform/errors.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { problem } from '../../protocol/errors.ts';

/** Both the longest that a withdrawn key works, and the longest outage of the provider that users do not notice. */
const TRUSTED_FOR_MS = 15 * 60_000;
const REFRESH_AFTER_MS = 60_000;
/** Anyone can make up a token that names an unknown key. */
const UNKNOWN_KEY_PAUSE_MS = 30_000;
const FAILURE_PAUSE_MS = 5000;
const FETCH_TIMEOUT_MS = 5000;
const SHORTEST_RSA_BITS = 2048;

const ALGORITHMS: Record<string, Algorithm[] | undefined> = {
  RSA: ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512'],
  'P-256': ['ES256'],
  'P-384': ['ES384'],
  'P-521': ['ES512'],
  Ed25519: ['EdDSA'],
};

export type Claims = Record<string, unknown>;
/** Throws unless the signature fits. */
export type Verifier = (token: string) => Claims;

/** Times are checked by the caller, against the clock that it was handed. */
export const verifierFor = (key: string, algorithms: Algorithm[]): Verifier =>
  createVerifier({ key, algorithms, ignoreExpiration: true, ignoreNotBefore: true });

interface ProviderKey {
  id: unknown;
  verify: Verifier;
}

/** Nothing for a key that is not for signatures, or is weak or malformed. The provider's other keys still count. */
function readKey(jwk: JsonWebKey): ProviderKey[] {
  try {
    const algorithms = ALGORITHMS[String(jwk.crv ?? jwk.kty)]?.filter((name) => name === (jwk.alg ?? name));
    if (!algorithms?.length || (jwk.use ?? 'sig') !== 'sig') return [];
    const key = createPublicKey({ key: jwk, format: 'jwk' });
    if ((key.asymmetricKeyDetails?.modulusLength ?? SHORTEST_RSA_BITS) < SHORTEST_RSA_BITS) return [];
    return [{ id: jwk.kid, verify: verifierFor(String(key.export({ type: 'spki', format: 'pem' })), algorithms) }];
  } catch {
    return [];
  }
}

/** An identity provider's public keys. They are fetched again while in use, so an outage finds them fresh. */
export class ProviderKeys {
  readonly #address: ReturnType<typeof withoutCredentials>;
  readonly #logger: Logger | undefined;
  #keys: ProviderKey[] = [];
  #fetchedAt = Number.NEGATIVE_INFINITY;
  #failedAt: number | undefined;
  #fetching: Promise<void> | undefined;

  constructor(url: string, logger?: Logger) {
    this.#address = withoutCredentials(url);
    this.#logger = logger;
  }

  /** On the scale of `performance.now()`. */
  get trustedUntil(): number {
    return this.#fetchedAt + TRUSTED_FOR_MS;
  }

  /** Those with this id, or all if the token names none. Throws a Problem if there is no telling. */
  async find(id: unknown): Promise<Verifier[]> {
    const ageMs = performance.now() - this.#fetchedAt;
    const known = this.#trusted(id);
    if (known.length > 0) {
      if (ageMs >= REFRESH_AFTER_MS) void this.#refresh();
      return known;
    }
    if (ageMs >= UNKNOWN_KEY_PAUSE_MS) await this.#refresh();
    if (this.#failedAt === undefined) return this.#trusted(id);
    throw problem('unavailable', "The identity provider's keys cannot be fetched.", { retryAfterSeconds: 5 });
  }

  #trusted(id: unknown): Verifier[] {
    if (performance.now() >= this.trustedUntil) return [];
    return this.#keys.filter((key) => id === undefined || key.id === id).map((key) => key.verify);
  }

  async #refresh(): Promise<void> {
    if (this.#failedAt !== undefined && performance.now() - this.#failedAt < FAILURE_PAUSE_MS) return;
    this.#fetching ??= this.#fetch().finally(() => {
      this.#fetching = undefined;
    });
    await this.#fetching;
  }

  async #fetch(): Promise<void> {
    const { url, headers } = this.#address;
    try {
      const response = await fetch(url, { headers, redirect: 'manual', signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
      const text = await response.text();
      if (!response.ok) throw new Error(`It answered ${response.status}.`);
      const { keys } = JSON.parse(text);
      if (!Array.isArray(keys)) throw new Error('Its answer has no list of keys.');
      this.#keys = keys.flatMap(readKey);
      this.#fetchedAt = performance.now();
      this.#failedAt = undefined;
    } catch (error) {
      if (this.#failedAt === undefined) {
        this.#logger?.warn({ err: toError(error) }, "Cannot fetch the identity provider's keys from jwks.url");
      }
      this.#failedAt = performance.now();
    }
  }
}
