import { STATUS_CODES } from 'node:http';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { isProblem, Problem, problem } from '../../protocol/errors.ts';
import { isTraceparent, traceIdOf } from '../../protocol/traceparent.ts';
import { MAX_BODY_BYTES } from './input.ts';

/** Undefined for an error that is our own fault. */
function asProblem(error: unknown, bodyLimit: number): Problem | undefined {
  if (isProblem(error)) return error;
  const { code, statusCode = 500, message } = (error ?? {}) as Partial<FastifyError>;
  if (code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    return problem('body_too_large', `body must be at most ${bodyLimit} bytes.`, { field: 'body' });
  }
  if (code === 'FST_ERR_BAD_URL') {
    const detail = 'path must be percent-encoded UTF-8, without half a surrogate pair.';
    return problem('invalid_request', detail, { field: 'path' });
  }
  // The second is a client that left, or was cut off, in the middle of its body.
  const isRefusal = (code?.startsWith?.('FST_') || code === 'ECONNRESET') && statusCode < 500;
  return isRefusal ? new Problem(statusCode, 'invalid_request', String(message).slice(0, 200)) : undefined;
}

/** Logs what is our fault, and tells the client nothing of it. */
export function describeError(error: unknown, logger: Logger, about: object, bodyLimit = MAX_BODY_BYTES): Problem {
  const refusal = asProblem(error, bodyLimit);
  if (refusal) return refusal;
  logger.error({ err: error, ...about }, 'a request failed');
  return problem('internal_error', 'The server failed. Its log has the cause.');
}

export function answerTo({ status, code, message, options }: Problem) {
  const headers: Record<string, string> = {
    'cache-control': 'no-store',
    'content-type': 'application/problem+json; charset=utf-8',
  };
  if (status === 401) headers['www-authenticate'] = 'Bearer';
  if (status === 429 || status === 503) headers['retry-after'] = String(Math.ceil(options.retryAfterSeconds ?? 1));
  const document = {
    type: 'about:blank',
    title: STATUS_CODES[status],
    status,
    code,
    detail: message,
    field: options.field,
  };
  return { status, headers, body: JSON.stringify(document) };
}

export function problemSender(logger: Logger) {
  return (error: unknown, request: FastifyRequest, reply: FastifyReply): void => {
    const traceparent = reply.getHeader('traceresponse') ?? request.headers.traceparent;
    const about = {
      route: request.routeOptions?.url,
      traceId: isTraceparent(traceparent) ? traceIdOf(traceparent) : undefined,
    };
    const { status, headers, body } = answerTo(describeError(error, logger, about, request.routeOptions?.bodyLimit));
    void reply.code(status).headers(headers).send(body);
  };
}
