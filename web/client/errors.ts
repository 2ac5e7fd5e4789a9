export interface ErrorDetails {
  /** Absent when no answer came, and for an outcome. */
  status?: number;
  field?: string;
  retryAfterMs?: number;
  /** Of a write. Send it again under this key, and it applies once even if an attempt got through. */
  idempotencyKey?: string;
  eventId?: string;
  /** The whole problem document, for members that a feature adds, such as when a ban ends. */
  details?: Record<string, unknown>;
  cause?: unknown;
}

/** A refused request, a write that was not applied, or a server that cannot be reached. Match on `code`. */
export class HubbubError extends Error implements ErrorDetails {
  override name = 'HubbubError';
  readonly code: string;
  declare status?: number;
  declare field?: string;
  declare retryAfterMs?: number;
  declare idempotencyKey?: string;
  declare eventId?: string;
  declare details?: Record<string, unknown>;

  constructor(code: string, message: string, details: ErrorDetails = {}) {
    super(message);
    this.code = code;
    Object.assign(this, details);
  }
}

export const hasCode = (error: unknown, ...codes: string[]): error is HubbubError =>
  error instanceof HubbubError && codes.includes(error.code);
