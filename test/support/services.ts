import { addresses, ports } from '../../scripts/services/addresses.mjs';
import { isListening } from '../../scripts/services/daemon.mjs';

/** Where `npm run services:start` puts each service. */
export const services = addresses;

export async function requireServices() {
  const needed = { Kafka: ports.kafka, Postgres: ports.postgres, Redis: ports.redis, Jaeger: ports.jaegerQuery };
  const missing = [];
  for (const [name, port] of Object.entries(needed)) {
    if (!(await isListening(port))) missing.push(`${name} (port ${port})`);
  }
  if (missing.length > 0) throw new Error(`Not running: ${missing.join(', ')}. Run \`npm run services:start\` first.`);
}
