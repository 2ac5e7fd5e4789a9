import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const SCRIPT = fileURLToPath(new URL('./requests.lua', import.meta.url));
const ANSWER_LIMIT_SECONDS = 60;

export interface PlannedRequest {
  method: string;
  path: string;
  token?: string;
  body?: object;
  idempotencyKey?: string;
  headers?: Record<string, string>;
}

export interface WrkOptions {
  seconds: number;
  connections: number;
  /** Sends no request twice, and waits for every answer. The run ends early if the requests run out. */
  once?: boolean;
  /** Sends all the requests, once each, at this rate. */
  perSecond?: number;
}

export interface WrkResult {
  /** Answered with 2xx or 3xx. Without `once`, one more for each connection may have been under way at the end. */
  okCount: number;
  refusedCount: number;
  socketErrorCount: number;
  seconds: number;
  /** When the first request left, from `Date.now()`. */
  startedAt: number;
  /** What wrk itself used while it sent. */
  cpuSeconds: number;
  p50Ms: number;
  p99Ms: number;
}

export function formatRequest({ method, path, token, body, idempotencyKey, headers }: PlannedRequest): string {
  let text = `${method} ${path} HTTP/1.1\r\nhost: localhost\r\n`;
  if (token) text += `authorization: Bearer ${token}\r\n`;
  if (idempotencyKey) text += `idempotency-key: ${idempotencyKey}\r\n`;
  for (const name in headers) text += `${name}: ${headers[name]}\r\n`;
  if (!body) return `${text}\r\n`;
  const json = JSON.stringify(body);
  return `${text}content-type: application/json\r\ncontent-length: ${Buffer.byteLength(json)}\r\n\r\n${json}`;
}

/** Sends the requests in order for this long, starting over if they run out. */
export async function runWrk(
  url: string,
  requests: readonly PlannedRequest[],
  options: WrkOptions,
): Promise<WrkResult> {
  const { seconds, connections, perSecond = 0, once = perSecond > 0 } = options;
  const limitSeconds = Math.ceil(seconds) + (once ? ANSWER_LIMIT_SECONDS : 0);
  const running = promisify(execFile)('wrk', [
    ...['-t1', `-c${connections}`, `-d${limitSeconds}s`, `-T${ANSWER_LIMIT_SECONDS}s`, '-s', SCRIPT, url, '--'],
    ...[requests.length, 1000 * seconds, connections, perSecond, once ? 'once' : 'again'].map(String),
  ]);
  const end = () => running.child.kill('SIGKILL');
  process.on('exit', end);
  // If wrk is not there to read, `running` tells why.
  running.child.stdin?.on('error', () => {}).end(requests.map((request) => `${formatRequest(request)}\0`).join(''));
  try {
    const { stdout } = await running;
    return JSON.parse(stdout.slice(stdout.lastIndexOf('{')));
  } catch (error) {
    if ((error as { code?: string }).code !== 'ENOENT') throw error;
    throw new Error('This test needs wrk. Install it, for example with `apt-get install wrk`.');
  } finally {
    process.off('exit', end);
  }
}

export function requireAllAnswered(result: WrkResult): WrkResult {
  const { refusedCount, socketErrorCount } = result;
  if (refusedCount + socketErrorCount === 0) return result;
  throw new Error(`${refusedCount} requests were refused, and ${socketErrorCount} met a socket error.`);
}
