import { chownSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ports } from './addresses.mjs';
import { startDaemon } from './daemon.mjs';
import { run } from './programs.mjs';

const NOBODY = 65534;
// Debian keeps the server's programs off PATH, and Postgres refuses to run as root.
const options = {
  cwd: '/',
  env: { PATH: `/usr/lib/postgresql/15/bin:${process.env.PATH}`, LC_ALL: 'C' },
  ...(process.getuid() === 0 && { uid: NOBODY, gid: NOBODY }),
};

async function createData(data) {
  const unfinished = `${data}.unfinished`;
  rmSync(unfinished, { recursive: true, force: true });
  mkdirSync(unfinished, { mode: 0o700 });
  if (options.uid) chownSync(unfinished, options.uid, options.gid);
  await run('initdb', ['-D', unfinished, '-U', 'postgres', '-E', 'UTF8', '--locale=C'], options);
  await run('postgres', ['--single', '-D', unfinished, '-c', 'exit_on_error=on', 'postgres'], {
    ...options,
    input: 'CREATE ROLE hubbub LOGIN CREATEDB\nCREATE DATABASE hubbub OWNER hubbub\n',
  });
  // The superuser can run programs, so it cannot log in at all.
  writeFileSync(join(unfinished, 'pg_hba.conf'), 'host all hubbub 127.0.0.1/32 trust\n');
  renameSync(unfinished, data);
}

export function startPostgres(folder, { port = ports.postgres, detached = true } = {}) {
  return startDaemon({
    folder,
    port,
    async prepare() {
      const data = join(folder, 'data');
      if (!existsSync(data)) await createData(data);
      const settings = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'max_connections=300'];
      const args = ['-D', data, '-p', String(port), ...settings.flatMap((setting) => ['-c', setting])];
      return { program: 'postgres', args, options: { ...options, detached } };
    },
    answers: () => run('pg_isready', ['-h', '127.0.0.1', '-p', String(port), '-U', 'hubbub'], options).then(() => true),
  });
}
