// The writes and the answers of POST /v1/batch.
import { HubbubError } from './errors.ts';
import { locate, type RequestInput } from './http.ts';
import type { Calls } from './routes.ts';
import { randomKey } from './waiting.ts';

export type BatchAnswer = Calls['POST /v1/batch']['response']['answers'][number];

/** Gives the error for a write whose path cannot be formed, so that the others still go. */
export function describeWrite(write: RequestInput & { route: string; idempotencyKey?: string }) {
  const { route, body, actFor, idempotencyKey = randomKey() } = write;
  const [method, pattern = ''] = route.split(' ');
  try {
    return { method, path: locate(pattern, write), body, actFor, idempotencyKey };
  } catch (error) {
    if (error instanceof HubbubError) return error;
    throw error;
  }
}

export function refusalIn({ status, body, retryAfterSeconds }: BatchAnswer, idempotencyKey: string): HubbubError {
  const details = body as { code: string; detail: string; field?: string };
  const retryAfterMs = retryAfterSeconds && retryAfterSeconds * 1000;
  return new HubbubError(details.code, details.detail, {
    status,
    field: details.field,
    details,
    retryAfterMs,
    idempotencyKey,
  });
}
