import { signToken, Tokens } from '../../ingress/http/tokens.ts';
import { loadSecret } from '../../node/secret.ts';
import { readEnvironment } from '../../platform/settings/environment.ts';
import type { Role } from '../../protocol/envelope.ts';

export interface TokenOptions {
  role?: Role[];
  name?: string;
  expiresIn: number;
}

export async function token(user: string, { role, name, expiresIn }: TokenOptions): Promise<void> {
  const secret = loadSecret(readEnvironment(process.env));
  const signed = signToken(secret, { sub: user, name: name ?? user, roles: role }, expiresIn);
  // Better to hear now that the server would refuse it.
  await new Tokens([secret], undefined, Date.now).verify(signed);
  console.log(signed);
}
