// One request, and when to try it again.
import type { Credentials } from './credentials.ts';
import { HubbubError } from './errors.ts';
import { backoffMs, sleep } from './waiting.ts';

const PASSING_STATUSES = [408, 502, 503, 504];

export interface RequestOptions {
  /** Stops the waiting. A write that was already sent may still apply. */
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** With a service token: the user to act for. */
  actFor?: string;
  /** How long after the first attempt another may start. */
  retryForMs?: number;
}

export interface RequestInput extends RequestOptions {
  params?: object;
  query?: object;
  body?: unknown;
}

export interface HttpSettings {
  url: string;
  credentials: Credentials;
  fetch: typeof fetch;
  timeoutMs: number;
  retryForMs: number;
}

function encodeSegment(value: unknown, field: string): string {
  const text = typeof value === 'string' ? value : '';
  // A URL parser would resolve dots, even encoded ones, and so reach another route.
  if (/^\.{0,2}$|\p{Surrogate}/u.test(text)) {
    const rule = 'must be a well-formed string other than "", "." and ".."';
    throw new HubbubError('invalid_request', `${field} ${rule}.`, { field });
  }
  return encodeURIComponent(text);
}

export function locate(path: string, { params = {}, query = {} }: RequestInput): string {
  const filled = path.replace(/:(\w+)/g, (_, name) => encodeSegment(params[name as never], `path.${name}`));
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) search.append(name, value);
  }
  return `${search}` ? `${filled}?${search}` : filled;
}

function refusalOf({ status, headers }: Response, text: string): HubbubError {
  const details = headers.get('content-type')?.includes('problem+json') ? JSON.parse(text) : undefined;
  const { code = 'bad_answer', detail = `The server answered ${status}.`, field } = details ?? {};
  const retryAfter = headers.get('retry-after');
  const retryAfterMs = retryAfter ? Number(retryAfter) * 1000 || Date.parse(retryAfter) - Date.now() : 0;
  return new HubbubError(code, detail, {
    status,
    field,
    details,
    retryAfterMs: retryAfterMs > 0 ? retryAfterMs : undefined,
  });
}

async function attempt(settings: HttpSettings, path: string, init: RequestInit, signal: AbortSignal) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), settings.timeoutMs);
  try {
    const { fetch, url } = settings;
    const response = await fetch(url + path, { ...init, signal: AbortSignal.any([signal, timeout.signal]) });
    const text = await response.text();
    return response.ok ? { value: JSON.parse(text) as unknown } : refusalOf(response, text);
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof SyntaxError) {
      return new HubbubError('bad_answer', `${settings.url} did not answer with JSON.`, { cause });
    }
    return new HubbubError('unreachable', `${settings.url} cannot be reached.`, { cause });
  } finally {
    clearTimeout(timer);
  }
}

/** Whether the request may have been carried out although it failed. */
export const isUncertain = ({ code, status = 0 }: HubbubError): boolean =>
  code === 'unreachable' || PASSING_STATUSES.includes(status);

export async function send(settings: HttpSettings, route: string, input: RequestInput & { signal: AbortSignal }) {
  const { credentials } = settings;
  const { signal, actFor, retryForMs = settings.retryForMs } = input;
  const [method, pattern = ''] = route.split(' ');
  const path = locate(pattern, input);
  const body = input.body === undefined ? undefined : JSON.stringify(input.body);
  const headers = new Headers(input.headers);
  if (body !== undefined) headers.set('content-type', 'application/json');
  if (actFor !== undefined) headers.set('hubbub-user', encodeURIComponent(actFor));
  const isRepeatable = method !== 'POST' || headers.has('idempotency-key');
  const giveUpAt = Date.now() + retryForMs;
  let mayRenew = credentials.canRenew;

  for (let count = 0; ; count++) {
    const token = await credentials.token();
    if (token) headers.set('authorization', `Bearer ${token}`);
    else headers.delete('authorization');
    const answer = await attempt(settings, path, { method, headers, body }, signal);
    if (!(answer instanceof HubbubError)) return answer.value;
    if (answer.code === 'invalid_token') credentials.discard(token);
    if (answer.code === 'invalid_token' && mayRenew) {
      mayRenew = false;
      continue;
    }
    const waitMs = (answer.retryAfterMs ?? 0) + backoffMs(count);
    const mayRetry = answer.status === 429 || (isRepeatable && isUncertain(answer));
    if (!mayRetry || Date.now() + waitMs > giveUpAt) throw answer;
    await sleep(waitMs, signal);
  }
}
