/** Every code that the engine answers with, and its HTTP status. docs/errors.md gives each one's remedy. */
export const HTTP_ERRORS = {
  invalid_request: 400,
  invalid_json: 400,
  invalid_cursor: 400,
  unauthenticated: 401,
  invalid_token: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  outcome_expired: 410,
  body_too_large: 413,
  unsupported_media_type: 415,
  too_many_subscriptions: 429,
  too_many_sockets: 429,
  internal_error: 500,
  overloaded: 503,
  unavailable: 503,
} as const;

/** Why a message became a dead letter. */
export const FAILURES = [
  'handler_threw',
  'handler_hung',
  'worker_died',
  'undecodable',
  'wrong_partition',
  'unknown_message',
  'invalid_payload',
  'too_many_parked',
  'effect_failed',
  'rejected',
  'records_lost',
  'sink_failed',
] as const;

export type FailureCode = (typeof FAILURES)[number];

export interface ProblemOptions {
  /** The part of the request at fault, such as `body.text`. */
  field?: string;
  retryAfterSeconds?: number;
}

/** Thrown by a route, a check or a channel rule to refuse a request. It is sent as an RFC 9457 document. */
export class Problem extends Error {
  override name = 'Problem';
  readonly status: number;
  readonly code: string;
  readonly options: ProblemOptions;

  constructor(status: number, code: string, detail: string, options: ProblemOptions = {}) {
    // Refusals come in floods under overload, and nobody reads their stacks.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(detail);
    Error.stackTraceLimit = stackTraceLimit;
    this.status = status;
    this.code = code;
    this.options = options;
  }
}

export function problem(code: keyof typeof HTTP_ERRORS, detail: string, options?: ProblemOptions): Problem {
  return new Problem(HTTP_ERRORS[code], code, detail, options);
}

// By name, because an adopter's CommonJS config may load a second copy of this module.
export function isProblem(error: unknown): error is Problem {
  return error instanceof Error && error.name === 'Problem';
}
