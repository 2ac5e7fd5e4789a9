import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const SCRIPT = fileURLToPath(new URL('./requests.lua', import.meta.url));

export interface PlannedRequest {
  method: string;
  path: string;
  token?: string;
  body?: object;
  idempotencyKey?: string;
}

export interface WrkResult {
  /** Answered with 2xx or 3xx. Up to one more for each connection may have been under way at the end. */
  okCount: number;
  refusedCount: number;
  socketErrorCount: number;
  seconds: number;
  /** When the first request left, from `Date.now()`. */
  startedAt: number;
  p50Ms: number;
  p99Ms: number;
}

/** Sends the requests in order for this long, starting over if they run out. */
export async function runWrk(
  url: string,
  requests: readonly PlannedRequest[],
  options: { seconds: number; connections: number },
): Promise<WrkResult> {
  const folder = mkdtempSync(join(tmpdir(), 'hubbub-wrk-'));
  const file = join(folder, 'requests');
  const line = ({ method, path, token = '', idempotencyKey = '', body }: PlannedRequest) =>
    `${method}\t${path}\t${token}\t${idempotencyKey}\t${body ? JSON.stringify(body) : ''}\n`;
  writeFileSync(file, requests.map(line).join(''));
  try {
    const args = [
      '-t1',
      `-c${options.connections}`,
      `-d${options.seconds}s`,
      '--timeout',
      '30s',
      '-s',
      SCRIPT,
      url,
      '--',
      file,
    ];
    const { stdout } = await promisify(execFile)('wrk', args);
    const result: WrkResult = JSON.parse(stdout.slice(stdout.lastIndexOf('{')));
    return { ...result, startedAt: Date.now() - result.seconds * 1000 };
  } catch (error) {
    if ((error as { code?: string }).code !== 'ENOENT') throw error;
    throw new Error('This test needs wrk. Install it, for example with `apt-get install wrk`.');
  } finally {
    rmSync(folder, { recursive: true });
  }
}
