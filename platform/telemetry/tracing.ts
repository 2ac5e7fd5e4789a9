import { type Context, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { ExportResultCode, parseTraceParent } from '@opentelemetry/core';
import { NodeSDK, type NodeSDKConfiguration } from '@opentelemetry/sdk-node';
import {
  BatchSpanProcessor,
  ParentBasedSampler,
  RandomIdGenerator,
  type Sampler,
  SamplingDecision,
  type SpanExporter,
} from '@opentelemetry/sdk-trace';
import { formatTraceparent, spanIdOf } from '../../protocol/traceparent.ts';
import { preciseNow } from '../clock.ts';
import type { TracingSettings } from '../settings/environment.ts';
import type { Logger } from './logger.ts';
import { OutageLog } from './outage-log.ts';
import type { Tracing } from './spans.ts';

const DEFAULT_TRACES_PER_SECOND = 20;
const KINDS = {
  internal: SpanKind.INTERNAL,
  consumer: SpanKind.CONSUMER,
  client: SpanKind.CLIENT,
  producer: SpanKind.PRODUCER,
};

/** Traces every write of a quiet system, and costs a busy one next to nothing. */
function firstOfEachSecond(): Sampler {
  let second = 0;
  let sampled = 0;
  return {
    shouldSample() {
      const now = Math.floor(performance.now() / 1000);
      if (now !== second) [second, sampled] = [now, 0];
      const hasRoom = sampled++ < DEFAULT_TRACES_PER_SECOND;
      return { decision: hasRoom ? SamplingDecision.RECORD_AND_SAMPLED : SamplingDecision.NOT_RECORD };
    },
    toString: () => 'FirstOfEachSecond',
  };
}

const OTLP_EXPORTERS = {
  'http/protobuf': () => import('@opentelemetry/exporter-trace-otlp-proto'),
  'http/json': () => import('@opentelemetry/exporter-trace-otlp-http'),
  grpc: () => import('@opentelemetry/exporter-trace-otlp-grpc'),
};

async function createExporter({ protocol, endpoint }: TracingSettings): Promise<SpanExporter> {
  if (protocol === 'jaeger') {
    const { JaegerExporter } = await import('@opentelemetry/exporter-jaeger');
    return new JaegerExporter({ endpoint, flushTimeout: 500 });
  }
  const { OTLPTraceExporter } = await OTLP_EXPORTERS[protocol]();
  return new OTLPTraceExporter({ timeoutMillis: 5000 });
}

/** The SDK drops spans that it cannot send without a word. */
function loggingFailures(exporter: SpanExporter, logger: Logger): SpanExporter {
  const outage = new OutageLog(logger, 'send traces', { quietMs: 0 });
  return {
    export(spans, done) {
      exporter.export(spans, (result) => {
        const { code, message } = (result.error ?? {}) as { code?: unknown; message?: string };
        if (result.code === ExportResultCode.SUCCESS) outage.succeeded();
        else outage.failed({ code, message });
        done(result);
      });
    },
    shutdown: () => exporter.shutdown(),
  };
}

function contextOf(traceparent: string | undefined): Context {
  const parent = traceparent && parseTraceParent(traceparent);
  return parent ? trace.setSpanContext(ROOT_CONTEXT, { ...parent, isRemote: true }) : ROOT_CONTEXT;
}

export async function startTracing(settings: TracingSettings, logger: Logger): Promise<Tracing> {
  const randomIds = new RandomIdGenerator();
  let chosenSpanId: string | undefined;
  const sdk = new NodeSDK({
    serviceName: settings.serviceName,
    // Left undefined, the SDK reads OTEL_TRACES_SAMPLER.
    sampler: settings.hasSampler ? undefined : new ParentBasedSampler({ root: firstOfEachSecond() }),
    spanProcessors: [
      new BatchSpanProcessor({
        exporter: loggingFailures(await createExporter(settings), logger),
        scheduledDelayMillis: 500,
        maxQueueSize: 16_384,
      }),
    ],
    idGenerator: {
      generateTraceId: randomIds.generateTraceId,
      generateSpanId: () => chosenSpanId ?? randomIds.generateSpanId(),
    },
    // The process detector would export the command line.
    resourceDetectors: [(await import('@opentelemetry/resources')).envDetector],
    metricReaders: [],
    logRecordProcessors: [],
    // A context manager slows every promise of the thread on Node 20. Parents are passed by hand instead.
    contextManager: null as unknown as NodeSDKConfiguration['contextManager'],
  });
  sdk.start();
  const tracer = trace.getTracer('hubbub');

  return {
    startRequest(name, callersTraceparent) {
      const options = { kind: SpanKind.SERVER, startTime: preciseNow() };
      const span = tracer.startSpan(name, options, contextOf(callersTraceparent));
      const { traceId, spanId } = span.spanContext();
      const isRecording = span.isRecording();
      return {
        traceparent: isRecording || callersTraceparent ? formatTraceparent(traceId, spanId, isRecording) : undefined,
        end(attributes, errorCode) {
          if (errorCode) span.setStatus({ code: SpanStatusCode.ERROR, message: errorCode });
          span.setAttributes(attributes).end(preciseNow());
        },
      };
    },
    record(spans) {
      for (const { name, kind, parent, self, startedAt, endedAt, attributes, errorCode } of spans) {
        chosenSpanId = self && spanIdOf(self);
        const span = tracer.startSpan(name, { kind: KINDS[kind], startTime: startedAt, attributes }, contextOf(parent));
        chosenSpanId = undefined;
        if (errorCode) span.setStatus({ code: SpanStatusCode.ERROR, message: errorCode });
        span.end(Math.max(startedAt, endedAt));
      }
    },
    close: () => sdk.shutdown(),
  };
}
