import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tokenFor } from '../../loadtest/lab/client.ts';
import { SECRET } from '../../loadtest/lab/installation.ts';
import { HUBBUB_MAIN as MAIN, ServerProcess } from '../../loadtest/lab/server-process.ts';
import { TestSocket } from './socket.ts';

export { MAIN, SECRET, tokenFor };

export interface RequestOptions {
  /** A user's id, for a token without roles. */
  as?: string;
  token?: string;
  body?: unknown;
  headers?: Record<string, string>;
}

/** Runs the hubbub command to its end. */
export async function runCommand(args: string[], env: Record<string, string>, cwd?: string) {
  const child = spawn(process.execPath, [MAIN, ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    timeout: 55_000,
  });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'])
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
  const [code] = await once(child, 'close');
  return { code, ...output };
}

/** One `hubbub start` process. Its address changes with each start. */
export class HubbubNode extends ServerProcess {
  async request(method: string, path: string, { as, token = as && tokenFor(as), body, headers }: RequestOptions = {}) {
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const response = await fetch(this.url + path, {
      method,
      body: isRaw ? body : JSON.stringify(body),
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
    const text = await response.text();
    const isJson = text && response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  get(path: string, options?: RequestOptions) {
    return this.request('GET', path, options);
  }

  /** A write that waits for its outcome, and gives it. */
  async settle(method: string, path: string, options: RequestOptions) {
    const { status, body } = await this.request(method, path, {
      ...options,
      headers: { prefer: 'wait=30', ...options.headers },
    });
    if (status !== 200) throw new Error(`${method} ${path} answered ${status}: ${JSON.stringify(body)}`);
    return body;
  }

  /** Signed in as the user, if one is given. */
  async socket(user?: string, claims?: object) {
    const socket = await TestSocket.open(this.url);
    if (user) await socket.ask({ type: 'auth', token: tokenFor(user, claims) }, 'ready');
    return socket;
  }
}
