import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { type Extension, PGlite } from '@electric-sql/pglite';
import { createEmptyPglite } from './empty-database.ts';
import { startParams } from './start-params.ts';
import { syncPath } from './sync-path.ts';

/** The parts of PGlite's Emscripten module that are used here. */
interface Runtime {
  NODEFS: {
    realPath(node: unknown): string;
    stream_ops: { fsync?(stream: { nfd?: number; node: unknown }): number };
  };
  _PostgresMainLoopOnce(): void;
}

/** The status of the exception by which PGlite carries an ordinary SQL error. */
const sqlErrorStatus = 100;

const settings = {
  fsync: 'on',
  // PGlite answers fdatasync without doing anything, and offers no hook for it.
  wal_sync_method: 'fsync',
  // Anything less grave reaches the caller, and its details may quote users' text.
  log_min_messages: 'fatal',
  log_min_error_statement: 'panic',
  // ANALYZE holds everyone up while it runs, so it reads a smaller sample.
  default_statistics_target: '25',
};

/** Opens the database in `dataFolder`, making it if need be. `die` must end the thread without returning. */
export async function openDurablePglite(dataFolder: string, die: (reason: string) => never): Promise<PGlite> {
  if (!fs.existsSync(dataFolder)) await create(dataFolder);
  // Left by a process that was killed. The lock on the folder says that none is running.
  fs.rmSync(join(dataFolder, 'postmaster.pid'), { force: true });

  let lastWords = '';
  const fail = (error: unknown) => die(`${lastWords} ${(error as Error).message ?? error}`.trim());
  const pglite = await PGlite.create({
    dataDir: dataFolder,
    startParams: startParams(settings),
    extensions: { realFsync: realFsync(fail) },
    onStderr: (line) => {
      if (/FATAL|PANIC/.test(line)) lastWords = line;
      return false;
    },
  }).catch(fail);

  // PGlite swallows a PANIC or a trap, and would go on serving from memory that can no longer be trusted.
  const runtime = pglite.Module as unknown as Runtime;
  const step = runtime._PostgresMainLoopOnce;
  runtime._PostgresMainLoopOnce = () => {
    try {
      step();
    } catch (error) {
      if ((error as { status?: number }).status !== sqlErrorStatus) fail(error);
      throw error;
    }
  };
  return pglite;
}

/** PGlite's file system has no fsync. As an extension, this one is in place before recovery runs. */
function realFsync(fail: (error: unknown) => never): Extension {
  const install = ({ NODEFS }: Runtime) => {
    NODEFS.stream_ops.fsync = ({ nfd, node }) => {
      try {
        // A directory has no descriptor.
        if (nfd === undefined) syncPath(NODEFS.realPath(node));
        else fs.fdatasyncSync(nfd);
        return 0;
      } catch (error) {
        // The kernel may have dropped the pages, so a second try that succeeds would prove nothing.
        return fail(error);
      }
    };
  };
  return {
    name: 'real fsync',
    setup: async (_, options) => ({ emscriptenOpts: { ...options, preRun: [...options.preRun, install] } }),
  };
}

/** Built under another name, so that a start that is killed halfway leaves nothing that looks like a database. */
async function create(dataFolder: string): Promise<void> {
  const draft = `${dataFolder}.new`;
  fs.rmSync(draft, { recursive: true, force: true });
  fs.mkdirSync(draft, { mode: 0o700 });
  await (await createEmptyPglite({ dataDir: draft })).close();
  for (const name of ['.', ...fs.readdirSync(draft, { recursive: true, encoding: 'utf8' })]) {
    const path = join(draft, name);
    fs.chmodSync(path, fs.statSync(path).isDirectory() ? 0o700 : 0o600);
    syncPath(path);
  }
  fs.renameSync(draft, dataFolder);
  syncPath(dirname(dataFolder));
}
