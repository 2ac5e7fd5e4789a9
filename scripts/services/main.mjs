// Starts or stops real Kafka, Postgres, Redis and Jaeger on loopback, without Docker.
import { addresses } from './addresses.mjs';
import { stopDaemon } from './daemon.mjs';
import { servicesFolder } from './folder.mjs';
import { startJaeger } from './jaeger.mjs';
import { startKafka } from './kafka.mjs';
import { startPostgres } from './postgres.mjs';
import { startRedis } from './redis.mjs';

const starters = { kafka: startKafka, postgres: startPostgres, redis: startRedis, jaeger: startJaeger };
const actions = {
  start: (name) => starters[name](servicesFolder(name)).then(() => 'running'),
  stop: async (name) => ((await stopDaemon(servicesFolder(name))) ? 'stopped' : 'was not running'),
};

const [action, ...chosen] = process.argv.slice(2);
if (!Object.hasOwn(actions, action) || !chosen.every((name) => Object.hasOwn(starters, name))) {
  console.error(`Usage: main.mjs start|stop [${Object.keys(starters).join('] [')}]`);
  process.exit(2);
}

await Promise.all(
  (chosen.length > 0 ? chosen : Object.keys(starters)).map(async (name) => {
    try {
      console.log(`${name}: ${await actions[action](name)}`);
    } catch (error) {
      console.error(`${name}: ${error.message}`);
      process.exitCode = 1;
    }
  }),
);

if (action === 'start' && !process.exitCode) {
  console.log(`
To run Hubbub on these services:

export KAFKA_BROKERS=${addresses.kafkaBrokers}
export DATABASE_URL=${addresses.databaseUrl}
export REDIS_URL=${addresses.redisUrl}
export OTEL_EXPORTER_OTLP_ENDPOINT=${addresses.otlpEndpoint}

Traces: ${addresses.jaegerQueryUrl}/api/traces/TRACE_ID
Data and logs: ${servicesFolder('')}`);
}
