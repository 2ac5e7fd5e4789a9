import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import { trace } from '@opentelemetry/api';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readEnvironment } from '../../platform/settings/environment.ts';
import { startTracing } from '../../platform/telemetry/tracing.ts';
import { recordingLogger } from '../support/databases.ts';
import { eventually } from '../support/log-contract.ts';

/** Sends one span to a collector on loopback that refuses it. */
async function sendSpan(protocol: string) {
  const requests = [];
  const collector = (protocol === 'grpc' ? createHttp2Server : createServer)((request, response) => {
    requests.push([request.url, request.headers['content-type']]);
    request.resume().on('end', () => response.writeHead(401).end());
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', `http://127.0.0.1:${collector.address().port}`);
  vi.stubEnv('OTEL_EXPORTER_OTLP_PROTOCOL', protocol);
  const { logger, lines } = recordingLogger();
  const tracing = await startTracing(readEnvironment(process.env).tracing, logger);
  onTestFinished(async () => {
    await tracing.close().catch(() => {});
    trace.disable();
    collector.close();
    vi.unstubAllEnvs();
  });
  tracing.startRequest('GET /', undefined).end({});
  return { requests, lines };
}

test.each([
  ['', '/v1/traces', 'application/x-protobuf'],
  ['http/json', '/v1/traces', 'application/json'],
  ['grpc', '/opentelemetry.proto.collector.trace.v1.TraceService/Export', 'application/grpc'],
])('the protocol "%s" is spoken, and a refusal is logged at once', async (protocol, path, type) => {
  const { requests, lines } = await sendSpan(protocol);
  await eventually(() => expect(requests).toEqual([[path, type]]));
  await eventually(() => expect(JSON.stringify(lines)).toMatch(/401.*Cannot send traces/));
});

test('a protocol or an exporter that Hubbub lacks is refused, and "none" sends nothing', () => {
  const read = (env) => readEnvironment({ OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:1', ...env }).tracing;
  expect(() => read({ OTEL_EXPORTER_OTLP_PROTOCOL: 'udp' })).toThrow(/Choose from http\/protobuf, http\/json, grpc/);
  expect(() => read({ OTEL_TRACES_EXPORTER: 'zipkin' })).toThrow(/OTEL_TRACES_EXPORTER has "zipkin"/);
  expect(read({ OTEL_TRACES_EXPORTER: 'none' })).toBeUndefined();
});
