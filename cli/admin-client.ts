// How the commands reach the admin API.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { signToken } from '../ingress/http/tokens.ts';
import { loadSecret } from '../node/secret.ts';
import { readEnvironment } from '../platform/settings/environment.ts';
import { StartupError } from '../platform/startup-error.ts';
import { Problem } from '../protocol/errors.ts';
import { printable } from './terminal.ts';

const TOKEN_LIFETIME_SECONDS = 300;
const ANSWER_TIMEOUT_MS = 40_000;

// Only what the client needs, so that the rest of a server's settings cannot stop it.
function ownEnvironment() {
  const { HOST, PORT, HUBBUB_SECRET, HUBBUB_DATA_DIR } = process.env;
  return readEnvironment({ HOST, PORT, HUBBUB_SECRET, HUBBUB_DATA_DIR });
}

/** Unlike a server, a client has no use for a newly made secret. */
export function findSecret(): string {
  const environment = ownEnvironment();
  if (environment.secret || existsSync(join(environment.dataDir, 'secret'))) return loadSecret(environment);
  throw new StartupError(
    `There is no secret in ${environment.dataDir}.`,
    'Run this in the folder where Hubbub was started, or set HUBBUB_DATA_DIR, HUBBUB_SECRET or HUBBUB_TOKEN.',
  );
}

function findServer(): URL {
  const { host, port } = ownEnvironment();
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  const url = process.env.HUBBUB_URL || `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url);
  throw new StartupError('HUBBUB_URL is not an http or https URL.', 'Write it like http://127.0.0.1:8080.');
}

function findToken(): string {
  const given = process.env.HUBBUB_TOKEN?.trim();
  if (!given) return signToken(findSecret(), { sub: 'hubbub-cli', roles: ['admin'] }, TOKEN_LIFETIME_SECONDS);
  if (/^[!-~]+$/.test(given)) return given;
  throw new StartupError('HUBBUB_TOKEN is not a token.', 'Make one with `hubbub token NAME --role admin`.');
}

/** Takes a download, which may be as slow as it likes. */
type Save = (bytes: AsyncIterable<Buffer>) => Promise<void>;

// Not fetch, which would take the actor keys "." and ".." for steps in the path.
async function exchange(server: URL, path: string, token: string, body: object | undefined, save?: Save) {
  const request = (server.protocol === 'https:' ? https : http).request(server, {
    method: body ? 'POST' : 'GET',
    path: `${server.pathname.replace(/\/$/, '')}/v1/admin/${path}`,
    headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
    signal: save ? undefined : AbortSignal.timeout(ANSWER_TIMEOUT_MS),
  });
  const [response] = (await once(request.end(body && JSON.stringify(body)), 'response')) as [IncomingMessage];
  if (save && response.statusCode === 200) return { save: () => save(response) };
  return { status: response.statusCode ?? 0, type: response.headers['content-type'], content: await text(response) };
}

function explain(status: number, { code = '', detail = '' }, server: URL): Problem {
  const remedies: Record<string, string> = {
    invalid_token: 'Check that HUBBUB_TOKEN, HUBBUB_SECRET or HUBBUB_DATA_DIR is that of this server.',
    forbidden: 'Give HUBBUB_TOKEN that role, or unset it.',
  };
  const remedy = detail.includes('no such route')
    ? `${server.origin} must be a node with the ingress role and the admin routes.`
    : remedies[code];
  return new Problem(status, code, printable([detail, remedy ?? []].flat().join(' ')));
}

/** A GET, or with a body a POST, under /v1/admin. It waits while the server says that it is overloaded. */
export async function callAdmin<Answer>(path: string, body?: object, save?: Save): Promise<Answer> {
  const server = findServer();
  const answered = await exchange(server, path, findToken(), body, save).catch((error) => {
    const reason = error.name === 'AbortError' ? 'it did not answer in time' : error.message || error.code;
    throw new StartupError(
      `Cannot reach Hubbub at ${server.origin} (${printable(reason)}).`,
      'Start it, or set HUBBUB_URL, or HOST and PORT.',
    );
  });
  if (answered.save) return answered.save() as Answer;
  const { status, type, content } = answered;
  if (!/^application\/(problem\+)?json/.test(type ?? '')) {
    throw new StartupError(
      `${server.origin} answered ${status}, and not as Hubbub does.`,
      'Check HUBBUB_URL, or HOST and PORT.',
    );
  }
  const answer = JSON.parse(content);
  if (status === 200) return answer;
  const refusal = explain(status, answer, server);
  if (refusal.code !== 'overloaded') throw refusal;
  console.error(refusal.message);
  await sleep(2000);
  return callAdmin(path, body, save);
}

/** Percent-encodes the values, and adds those of the query that are set. */
export function adminPath(segments: string[], query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === undefined ? [] : [[name, String(value)]],
  );
  return `${segments.map(encodeURIComponent).join('/')}?${new URLSearchParams(given).toString()}`;
}
