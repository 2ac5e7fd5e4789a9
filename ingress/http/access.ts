import type { IncomingHttpHeaders } from 'node:http';
import type { Allow } from '../../api/define-route.ts';
import { type Caller, MAX_USER_ID_BYTES } from '../../protocol/envelope.ts';
import { problem } from '../../protocol/errors.ts';
import { keyProblem } from '../../protocol/plain-data.ts';
import type { Identity, Tokens } from './tokens.ts';

/** A service names here, percent-encoded, the user for whom it acts. */
export const USER_HEADER = 'hubbub-user';
const BEARER = /^bearer +/i;

export function checkAllowed(allow: Allow, caller: Caller | undefined): void {
  if (allow === 'anyone') return;
  if (!caller) throw problem('unauthenticated', 'Send a token as "Authorization: Bearer <token>".');
  if (allow === 'user' || allow.some((role) => caller.roles.includes(role))) return;
  throw problem('forbidden', `This needs the role ${allow.join(' or ')}.`);
}

function decodeUser(header: string): string {
  const field = 'headers.Hubbub-User';
  let id: string;
  try {
    id = decodeURIComponent(header);
  } catch {
    throw problem('invalid_request', `${field} must be percent-encoded UTF-8.`, { field });
  }
  const bad = /[^ -~]/.test(header) ? 'must be percent-encoded UTF-8' : keyProblem(id, MAX_USER_ID_BYTES);
  if (bad) throw problem('invalid_request', `${field} ${bad}.`, { field });
  return id;
}

function actFor(identity: Identity, header: string | string[] | undefined): Identity {
  if (header === undefined) return identity;
  checkAllowed(['service'], identity.caller);
  return { ...identity, caller: { id: decodeUser(String(header)), roles: [] } };
}

/** Undefined without a token. A bad token is refused even where none is needed. */
export function identify(headers: IncomingHttpHeaders, tokens: Tokens): Identity | undefined | Promise<Identity> {
  const { authorization } = headers;
  if (authorization === undefined) return undefined;
  const scheme = BEARER.exec(authorization);
  if (!scheme) throw problem('invalid_token', 'The Authorization header must be "Bearer <token>".');
  const identity = tokens.verify(authorization.slice(scheme[0].length));
  const user = headers[USER_HEADER];
  return identity instanceof Promise ? identity.then((verified) => actFor(verified, user)) : actFor(identity, user);
}
