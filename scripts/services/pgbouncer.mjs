import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isListening, startDaemon } from './daemon.mjs';
import { unprivileged } from './postgres.mjs';

/** In transaction mode, in front of the Postgres on `serverPort`. `settings` add to its own or replace them. */
export function startPgBouncer(folder, { port, serverPort, settings = {} }) {
  return startDaemon({
    folder,
    port,
    async prepare() {
      const [configFile, usersFile] = [join(folder, 'pgbouncer.ini'), join(folder, 'users.txt')];
      const all = {
        listen_addr: '127.0.0.1',
        listen_port: port,
        unix_socket_dir: '',
        auth_type: 'trust',
        auth_file: usersFile,
        pool_mode: 'transaction',
        ...settings,
      };
      const lines = Object.entries(all).map(([name, value]) => `${name} = ${value}\n`);
      writeFileSync(usersFile, '"hubbub" ""\n');
      writeFileSync(configFile, `[databases]\n* = host=127.0.0.1 port=${serverPort}\n[pgbouncer]\n${lines.join('')}`);
      const env = { PATH: `${process.env.PATH}:/usr/sbin` };
      return { program: 'pgbouncer', args: [configFile], options: { ...unprivileged, env, detached: false } };
    },
    answers: () => isListening(port),
  });
}
