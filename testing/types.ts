import type { Outcome, Role } from '../protocol/envelope.ts';
import type { ChannelEvent } from '../store/channels.ts';

export interface TestOptions {
  /** Where the clock starts. By default, the real time. */
  now?: number | Date;
  /** `real` runs every effect and webhook that has no stub. By default, a call of one fails the test. */
  effects?: 'stubbed' | 'real';
  /** How long `settle` may take, in real time. 30 s by default. */
  settleTimeoutMs?: number;
  /** `error` by default, which shows dead letters and routes that throw. */
  logLevel?: 'silent' | 'error' | 'warn' | 'info' | 'debug';
}

/** A user's id, or a user with more to them. `claims` go into the token. */
export type User =
  string | { id: string; name?: string; picture?: string; roles?: readonly Role[]; claims?: Record<string, unknown> };

export interface SendOptions {
  /** Without this, the message has no caller. */
  as?: User;
  /** What checks would have stamped on the event. */
  rules?: Record<string, unknown>;
}

export interface RequestOptions {
  /** Without this, the request has no token. */
  as?: User;
  /** Sent as JSON, unless it is a string. */
  body?: unknown;
  headers?: Record<string, string>;
  /** With `false`, a write returns as soon as it is accepted. */
  settle?: boolean;
}

export interface TestResponse<Body> {
  status: number;
  headers: Record<string, string | string[] | number | undefined>;
  /** Parsed, if it is JSON. */
  body: Body;
  /** For a write that was accepted. */
  outcome?: Outcome;
}

/** An event that is in the log. */
export interface Accepted {
  /** Settles, and gives the outcome. It may be called after a restart. */
  outcome(): Promise<Outcome>;
}

export interface DeadLetter {
  id: number;
  code: string;
  error: string;
  stack: string | null;
  actor: string | null;
  key: string | null;
  message: string | null;
}

export interface FedRecord {
  key?: string | Uint8Array | null;
  /** Bytes and null go as they are, and anything else as JSON. */
  value: unknown;
  /** By default, the test's clock. */
  timestamp?: number;
  headers?: Record<string, string>;
}

/** A record of a sink, parsed. */
export interface CloudEvent {
  specversion: '1.0';
  id: string;
  source: string;
  /** The event's kind. */
  type: string;
  /** The channel. */
  subject: string;
  time: string;
  datacontenttype: string;
  traceparent?: string;
  data: ChannelEvent;
}
