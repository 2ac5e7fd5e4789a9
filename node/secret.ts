import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toError } from '../platform/errors.ts';
import type { Environment } from '../platform/settings/environment.ts';
import { StartupError } from '../platform/startup-error.ts';

// Written whole and then linked, so that two first starts agree and a crash leaves no half of a secret.
function createSecret(dataDir: string, path: string): void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, randomBytes(32).toString('hex'), { mode: 0o600, flush: true });
  try {
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft);
  }
}

/** HUBBUB_SECRET, or else a random one that is kept in the data folder. */
export function loadSecret({ secret, dataDir }: Environment): string {
  if (secret) return secret;
  const path = join(dataDir, 'secret');
  try {
    if (!existsSync(path)) createSecret(dataDir, path);
    const stored = readFileSync(path, 'utf8').trim();
    if (stored.length < 32) throw new Error('it is shorter than 32 bytes');
    return stored;
  } catch (error) {
    throw new StartupError(
      `Cannot use the secret ${path} (${toError(error).message}).`,
      'Set HUBBUB_DATA_DIR to a folder that this user can write to, or set HUBBUB_SECRET.',
    );
  }
}
