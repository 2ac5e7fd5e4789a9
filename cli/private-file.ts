import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { type FileHandle, open, rename } from 'node:fs/promises';
import { constants } from 'node:os';
import { dirname } from 'node:path';
import { syncPath } from '../platform/database/embedded/sync-path.ts';
import { toError } from '../platform/errors.ts';
import { StartupError } from '../platform/startup-error.ts';

/** Only its owner can read the file, and it gets its name only once `write` has filled it. */
export async function writePrivateFile<Result>(
  path: string,
  write: (file: FileHandle, draftPath: string) => Promise<Result>,
): Promise<Result> {
  if (existsSync(path)) throw new StartupError(`${path} already exists.`, 'Choose another name, or remove it.');
  const cannotWrite = (error: unknown) =>
    new StartupError(`Cannot write ${path} (${toError(error).message}).`, 'Choose a writable folder that has room.');
  const draftPath = `${path}.${randomBytes(4).toString('hex')}.partial`;
  const file = await open(draftPath, 'wx', 0o600).catch((error) => Promise.reject(cannotWrite(error)));
  process.once('exit', () => rmSync(draftPath, { force: true }));
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  }
  try {
    const result = await write(file, draftPath);
    await file.sync();
    await rename(draftPath, path);
    syncPath(dirname(path));
    return result;
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ENOSPC' ? cannotWrite(error) : error;
  } finally {
    await file.close();
  }
}
