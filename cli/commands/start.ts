import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type { FastifyInstance } from 'fastify';
import type { App } from '../../api/app.ts';
import { signToken } from '../../ingress/http/tokens.ts';
import { Cleanup } from '../../node/cleanup.ts';
import { openNode } from '../../node/open-node.ts';
import { toError } from '../../platform/errors.ts';
import { type Environment, readEnvironment } from '../../platform/settings/environment.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { createLogger } from '../../platform/telemetry/logger.ts';

/** Whatever is unfinished by then is safe in the log. */
const STOP_LIMIT_MS = 9000;
const LINK_LIFETIME_HOURS = 12;
const STAFF_ROLES = ['admin', 'moderator', 'agent'] as const;

async function listen(server: FastifyInstance, { host, port }: Environment): Promise<string> {
  await server.listen({ host, port, backlog: 8192 }).catch((error) => {
    throw new StartupError(
      `Cannot listen on ${host}:${port} (${toError(error).message}).`,
      'Set HOST and PORT to a free address.',
    );
  });
  const shownHost = host === '0.0.0.0' || host === '::' ? 'localhost' : host.includes(':') ? `[${host}]` : host;
  return `http://${shownHost}:${(server.server.address() as AddressInfo).port}`;
}

const isLoopback = ({ host }: Environment) => ['127.0.0.1', 'localhost', '::1'].includes(host);
const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

// Logs travel, so a token is printed only where it is of no use to anyone else: on loopback, under a made-up secret.
function curlLine(address: string, app: App, environment: Environment, secret: string): string {
  const example = app.features.find((feature) => feature.example)?.example;
  const isLocal = !environment.secret && isLoopback(environment);
  if (!example || !isLocal || !environment.routes.includes('writes')) return `curl ${address}/readyz`;
  const token = signToken(secret, { sub: 'demo', name: 'Demo' });
  const headers = [`Authorization: Bearer ${token}`, 'Content-Type: application/json', 'Prefer: wait=5'];
  const options = [...headers.map((header) => `-H ${quoted(header)}`), `-d ${quoted(JSON.stringify(example.body))}`];
  return `curl ${address}${example.path} ${options.join(' ')}`;
}

/** By its path, since nothing puts `hubbub` on the PATH of a checkout, a project or the image. */
function tokenCommand({ secret, dataDir }: Environment): string {
  const place = secret ? '' : `HUBBUB_DATA_DIR=${quoted(resolve(dataDir))} `;
  const roles = STAFF_ROLES.map((role) => `--role ${role}`).join(' ');
  return `${place}node ${quoted(process.argv[1] as string)} token operator ${roles}`;
}

/** A terminal has a person at it. A pipe or a file is a log, which must not hold an admin's token. */
function consoleLine(address: string, environment: Environment, secret: string): string[] {
  if (!environment.roles.includes('ingress') || !environment.routes.includes('admin')) return [];
  if (!process.stdout.isTTY || environment.kafka || !isLoopback(environment)) {
    const where = environment.secret ? ', run with the same HUBBUB_SECRET' : '';
    return [
      `Console: ${address}/console`,
      `Sign in with the token from this command${where}:`,
      tokenCommand(environment),
    ];
  }
  const claims = { sub: 'operator', name: 'Operator', roles: STAFF_ROLES };
  const token = signToken(secret, claims, LINK_LIFETIME_HOURS * 3600);
  return [`Console (this link signs you in for ${LINK_LIFETIME_HOURS} hours):`, `${address}/console#token=${token}`];
}

/** Serves until SIGTERM or SIGINT. */
export async function start(): Promise<void> {
  // Batches outlive the young generation. Left to itself, V8 then collects a worker's small heap in full every second.
  setFlagsFromString('--heap-growing-percent=200');
  const environment = readEnvironment(process.env);
  const logger = createLogger(environment.logLevel);
  const cleanup = new Cleanup(logger);

  const stopping = new AbortController();
  const stopped = once(stopping.signal, 'abort');
  const onFatal = (error: Error) => stopping.abort(error);
  // The last is the death of `hubbub dev`, whose child would otherwise keep the port and the data folder.
  for (const signal of ['SIGTERM', 'SIGINT', 'disconnect']) process.on(signal, () => stopping.abort(signal));
  void stopped.then(() =>
    setTimeout(() => {
      const { reason } = stopping.signal;
      logger.warn({ err: reason instanceof Error ? reason : undefined }, 'stopping without waiting any longer');
      process.exit(reason instanceof Error ? 1 : 0);
    }, STOP_LIMIT_MS),
  );

  try {
    const { server, app, secret } = await openNode(environment, { logger, cleanup, onFatal });
    if (!stopping.signal.aborted) {
      const address = await listen(server, environment);
      const hints = [
        ...consoleLine(address, environment, secret),
        'Try it:',
        curlLine(address, app, environment, secret),
      ];
      console.log([`Hubbub is listening on ${address}`, ...hints].join('\n'));
    }
    await stopped;
  } finally {
    await cleanup.run();
  }
  if (stopping.signal.reason instanceof Error) throw stopping.signal.reason;
}
