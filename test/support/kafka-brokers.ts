import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stopDaemon } from '../../scripts/services/daemon.mjs';
import { startKafka } from '../../scripts/services/kafka.mjs';

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** A broker that a test may stop and start. `options` are those of `startKafka`. */
export function privateBroker(options) {
  const folder = mkdtempSync(join(tmpdir(), 'hubbub-kafka-'));
  // A short session lets the controller notice a killed broker, and take it back, sooner.
  const properties = { 'broker.session.timeout.ms': 4000, 'broker.heartbeat.interval.ms': 500, ...options.properties };
  return {
    address: `127.0.0.1:${options.port}`,
    data: join(folder, 'data'),
    start: () => startKafka(folder, { ...options, properties, detached: false }),
    stop: (signal) => stopDaemon(folder, signal),
    async remove() {
      await stopDaemon(folder, 'SIGKILL');
      rmSync(folder, { recursive: true });
    },
  };
}
