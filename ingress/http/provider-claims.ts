// Identity providers each put the same facts in other claims. The config says where.
import type { JwksConfig } from '../../platform/settings/engine-config.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { problem } from '../../protocol/errors.ts';
import type { Claims } from './provider-keys.ts';

/** Supabase's and Clerk's. */
const WRITTEN_BY_USER = /^(user_metadata|unsafe_metadata)(\.|$)/;

/** A whole name comes first, since a claim may be named by a URL. */
function claimAt(claims: unknown, path: string | undefined): unknown {
  if (path === undefined || typeof claims !== 'object' || claims === null) return undefined;
  if (Object.hasOwn(claims, path)) return (claims as Claims)[path];
  const outer = Object.keys(claims).find((name) => path.startsWith(`${name}.`));
  return outer && claimAt((claims as Claims)[outer], path.slice(outer.length + 1));
}

export function checkClaimPaths({ rolesClaim, audienceClaim }: JwksConfig): void {
  const open = [rolesClaim, audienceClaim].find((path) => WRITTEN_BY_USER.test(path ?? ''));
  if (!open) return;
  throw new StartupError(
    `config.jwks trusts the claim ${open}, which users can set for themselves.`,
    'Use one that only your backend writes, such as app_metadata.roles.',
  );
}

/** Gives what Hubbub's own tokens would say. Throws a Problem for a token that was made for another app. */
export function readProviderClaims(claims: Claims, config: JwksConfig) {
  const { issuer, audience, audienceClaim = 'aud', nameClaim = 'name', pictureClaim = 'picture', roles = {} } = config;
  const listAt = (path: string | undefined) => [claimAt(claims, path) ?? []].flat();
  const refuse = (path: string, key: string) =>
    problem('invalid_token', `The token's ${path} does not match jwks.${key}.`, { field: `token.${path}` });
  if (claims.iss !== issuer) throw refuse('iss', 'issuer');
  const audiences = listAt(audienceClaim);
  if (![audience].flat().some((one) => audiences.includes(one))) throw refuse(audienceClaim, 'audience');
  return {
    name: claimAt(claims, nameClaim),
    picture: claimAt(claims, pictureClaim),
    roles: listAt(config.rolesClaim).map((group) => roles[String(group)]),
  };
}
