import { chmodSync, closeSync, existsSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { StartupError } from '../../startup-error.ts';
import { syncPath } from './sync-path.ts';

/** The Postgres inside the pinned PGlite. It decides the format of the folder. */
export const postgresMajorVersion = '19';

const lockWaitMs = 2000;
const lockRetryMs = 50;

export class FolderInUse extends StartupError {}

export const hasDatabase = (folder: string): boolean => existsSync(join(folder, 'postgres'));

export interface ClaimedFolder {
  /** Where Postgres keeps its files. Missing before the first start. */
  dataFolder: string;
  release(): void;
}

/** Takes `folder` for this process alone. The kernel drops the lock however the process ends. */
export async function claimFolder(folder: string): Promise<ClaimedFolder> {
  const root = resolve(folder);
  const dataFolder = join(root, 'postgres');
  let lock: number | undefined;
  try {
    const firstMade = mkdirSync(root, { recursive: true, mode: 0o700 });
    for (let made = root; firstMade && made.length >= firstMade.length; made = dirname(made)) syncPath(dirname(made));
    const descriptor = openSync(join(root, 'postgres.lock'), 'a', 0o600);
    lock = descriptor;
    await waitForLock(descriptor, root);
    if (existsSync(dataFolder)) {
      checkVersion(dataFolder);
      chmodSync(dataFolder, 0o700);
    }
    return { dataFolder, release: () => closeSync(descriptor) };
  } catch (error) {
    if (lock !== undefined) closeSync(lock);
    if (error instanceof StartupError) throw error;
    throw new StartupError(
      `Cannot use the data folder ${root} (${(error as Error).message}).`,
      'Set HUBBUB_DATA_DIR to a folder on a local disk that this user can write to.',
    );
  }
}

/** The wait lets a process that was just killed finish dying. */
async function waitForLock(descriptor: number, root: string): Promise<void> {
  const { tryLock } = await import('fs-native-extensions').catch((cause) => {
    throw new StartupError(
      'The embedded database needs a native file lock, which is not built for this system, as on Alpine Linux.',
      'Set DATABASE_URL, or use a system with glibc, such as the image node:24-slim.',
      { cause },
    );
  });
  for (let waitedMs = 0; !tryLock(descriptor); waitedMs += lockRetryMs) {
    if (waitedMs >= lockWaitMs) {
      throw new FolderInUse(
        `Another Hubbub process is using the data folder ${root}.`,
        'Stop it, or set HUBBUB_DATA_DIR to another folder.',
      );
    }
    await sleep(lockRetryMs);
  }
}

function checkVersion(dataFolder: string): void {
  const file = join(dataFolder, 'PG_VERSION');
  // PGlite would make a new database on top of whatever is there.
  if (!existsSync(file)) {
    throw new StartupError(
      `${dataFolder} is not a whole database: it has no PG_VERSION file.`,
      'Restore it from a backup, or set HUBBUB_DATA_DIR to another folder.',
    );
  }
  const version = readFileSync(file, 'utf8').trim();
  if (version !== postgresMajorVersion) {
    throw new StartupError(
      `${dataFolder} was written by Postgres ${version}, and this release embeds Postgres ${postgresMajorVersion}.`,
      'Run the release that wrote it, or set HUBBUB_DATA_DIR to another folder.',
    );
  }
}
