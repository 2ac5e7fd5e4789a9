import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ports } from './addresses.mjs';
import { startDaemon } from './daemon.mjs';
import { run } from './programs.mjs';

export function startRedis(folder, { port = ports.redis, detached = true, settings = [] } = {}) {
  return startDaemon({
    folder,
    port,
    async prepare() {
      await run('redis-server', ['--version']);
      const configFile = join(folder, 'redis.conf');
      // Redis is never the only copy of anything, so it keeps nothing on disk.
      writeFileSync(configFile, `bind 127.0.0.1\nport ${port}\nsave ""\nset-proc-title no\n${settings.join('\n')}\n`);
      return { program: 'redis-server', args: [configFile], options: { detached } };
    },
    answers: async () => (await run('redis-cli', ['-p', String(port), 'ping'])).startsWith('PONG'),
  });
}
