import { chownSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ports } from './addresses.mjs';
import { startDaemon } from './daemon.mjs';
import { run } from './programs.mjs';

const NOBODY = 65534;
/** Postgres and PgBouncer refuse to run as root. */
export const unprivileged = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
// Debian keeps the server's programs off PATH.
const options = {
  cwd: '/',
  env: { PATH: `/usr/lib/postgresql/15/bin:${process.env.PATH}`, LC_ALL: 'C' },
  ...unprivileged,
};

async function initialise(data, hasStandbys) {
  await run('initdb', ['-D', data, '-U', 'postgres', '-E', 'UTF8', '--locale=C'], options);
  await run('postgres', ['--single', '-D', data, '-c', 'exit_on_error=on', 'postgres'], {
    ...options,
    input: `CREATE ROLE hubbub LOGIN CREATEDB ${hasStandbys ? 'REPLICATION' : ''}\nCREATE DATABASE hubbub OWNER hubbub\nGRANT SET ON PARAMETER commit_delay TO hubbub\n`,
  });
  // The superuser can run programs, so it cannot log in at all.
  const databases = hasStandbys ? 'all,replication' : 'all';
  writeFileSync(join(data, 'pg_hba.conf'), `host ${databases} hubbub 127.0.0.1/32 trust\n`);
}

function copyPrimary(data, port) {
  const source = ['-h', '127.0.0.1', '-p', String(port), '-U', 'hubbub'];
  return run('pg_basebackup', [...source, '-D', data, '--write-recovery-conf', '--checkpoint=fast'], options);
}

async function createData(data, fill) {
  const unfinished = `${data}.unfinished`;
  rmSync(unfinished, { recursive: true, force: true });
  mkdirSync(unfinished, { mode: 0o700 });
  if (options.uid) chownSync(unfinished, options.uid, options.gid);
  await fill(unfinished);
  renameSync(unfinished, data);
}

/** With `primaryPort`, a streaming standby of a server that was first started with `hasStandbys`. */
export function startPostgres(folder, choices = {}) {
  const { port = ports.postgres, detached = true, settings = [], hasStandbys = false, primaryPort } = choices;
  return startDaemon({
    folder,
    port,
    async prepare() {
      const data = join(folder, 'data');
      const fill = (draft) => (primaryPort ? copyPrimary(draft, primaryPort) : initialise(draft, hasStandbys));
      if (!existsSync(data)) await createData(data, fill);
      const all = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'max_connections=300', ...settings];
      const args = ['-D', data, '-p', String(port), ...all.flatMap((setting) => ['-c', setting])];
      return { program: 'postgres', args, options: { ...options, detached } };
    },
    answers: () => run('pg_isready', ['-h', '127.0.0.1', '-p', String(port), '-U', 'hubbub'], options).then(() => true),
  });
}

export const promotePostgres = (folder) => run('pg_ctl', ['promote', '-D', join(folder, 'data')], options);
