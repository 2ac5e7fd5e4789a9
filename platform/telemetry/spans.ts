import { randomUUID } from 'node:crypto';
import { formatTraceparent, traceIdOf } from '../../protocol/traceparent.ts';

/** A finished span as plain data. Workers hand these to the main thread, which has the only tracer. */
export interface SpanRecord {
  name: string;
  kind: 'internal' | 'consumer' | 'client' | 'producer';
  parent: string;
  /** Set when other spans already name this one as their parent. */
  self?: string;
  startedAt: number;
  endedAt: number;
  /** Never users' text, keys or tokens. */
  attributes: Record<string, string | number>;
  /** An error's code. Its message could hold users' text. */
  errorCode?: string;
}

/** The traceparent of a new span in a sampled trace. */
export function childTraceparent(parent: string): string {
  const random = randomUUID();
  return formatTraceparent(traceIdOf(parent), random.slice(0, 4) + random.slice(24), true);
}

export interface RequestSpan {
  /** Undefined when the request is not sampled and came without a trace. */
  readonly traceparent: string | undefined;
  end(attributes: Record<string, string | number>, errorCode?: string): void;
}

export interface Tracing {
  startRequest(name: string, callersTraceparent: string | undefined): RequestSpan;
  record(spans: readonly SpanRecord[]): void;
  close(): Promise<void>;
}

const untraced: RequestSpan = { traceparent: undefined, end() {} };

/** Sends nothing, but still passes the caller's trace id on to logs, dead letters and effects. */
export const noTracing: Tracing = {
  startRequest: (_, traceparent) => (traceparent ? { ...untraced, traceparent } : untraced),
  record() {},
  async close() {},
};
