import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { addresses, ports } from './addresses.mjs';
import { isListening, startDaemon } from './daemon.mjs';
import { servicesFolder } from './folder.mjs';
import { run } from './programs.mjs';

// The Go module's tag v1.75.0 is the source of Jaeger 2.12.0.
const VERSION = 'v1.75.0';
const PACKAGE = 'github.com/jaegertracing/jaeger/cmd/jaeger';

const loopback = (port) => ({ endpoint: `127.0.0.1:${port}` });
const config = {
  service: {
    extensions: ['jaeger_storage', 'jaeger_query'],
    pipelines: { traces: { receivers: ['otlp', 'jaeger'], exporters: ['jaeger_storage_exporter'] } },
    telemetry: { metrics: { level: 'none' } },
  },
  extensions: {
    jaeger_storage: { backends: { memory: { memory: { max_traces: 100_000 } } } },
    jaeger_query: {
      storage: { traces: 'memory' },
      http: loopback(ports.jaegerQuery),
      grpc: loopback(ports.jaegerQueryGrpc),
    },
  },
  receivers: {
    otlp: { protocols: { http: loopback(ports.otlpHttp) } },
    jaeger: { protocols: { thrift_http: loopback(ports.jaegerThriftHttp) } },
  },
  exporters: { jaeger_storage_exporter: { trace_storage: 'memory' } },
};

async function buildJaeger() {
  const cwd = servicesFolder(`jaeger-${VERSION}`);
  const program = join(cwd, 'jaeger');
  if (existsSync(program)) return program;
  await run('go', ['version']);
  console.log(`Building Jaeger ${VERSION}. This takes some minutes, once.`);
  writeFileSync(join(cwd, 'go.mod'), 'module jaegerbuild\n');
  await run('go', ['get', '-tool', `${PACKAGE}@${VERSION}`], { cwd });
  await run('go', ['build', '-o', 'unfinished', PACKAGE], { cwd });
  renameSync(join(cwd, 'unfinished'), program);
  return program;
}

export function startJaeger(folder) {
  return startDaemon({
    folder,
    port: ports.jaegerQuery,
    async prepare() {
      const configFile = join(folder, 'config.json');
      writeFileSync(configFile, JSON.stringify(config));
      // Jaeger would otherwise trace its own queries and send those spans to another port.
      const options = { env: { OTEL_TRACES_SAMPLER: 'always_off' } };
      return { program: await buildJaeger(), args: ['--config', configFile], options };
    },
    answers: async () =>
      (await fetch(`${addresses.jaegerQueryUrl}/api/services`, { signal: AbortSignal.timeout(2000) })).ok &&
      (await isListening(ports.otlpHttp)) &&
      (await isListening(ports.jaegerThriftHttp)),
  });
}
