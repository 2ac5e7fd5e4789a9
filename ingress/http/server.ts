import { type IncomingHttpHeaders, IncomingMessage } from 'node:http';
import cors from '@fastify/cors';
import { type FastifyInstance, fastify } from 'fastify';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { problem } from '../../protocol/errors.ts';
import { keepBodiesRaw, MAX_BODY_BYTES } from './input.ts';
import { serveOpenApi } from './openapi.ts';
import { problemSender } from './problems.ts';

const REQUEST_TIMEOUT_MS = 15_000;
/** For a client that does not read its answer. It is above the longest `Prefer: wait`. */
const SILENCE_TIMEOUT_MS = 45_000;

export const opensSocket = (url: string, { upgrade = '' }: IncomingHttpHeaders): boolean =>
  /^websocket$/i.test(upgrade) && /^\/v1\/ws(\?|$)/.test(url);

export class Request extends IncomingMessage {
  readonly arrivedAt = performance.now();
  declare offersUpgrade: boolean;

  /** Java's client and `curl --http2` offer h2c with each request. Node would hand those to the socket plugin, without their bodies. */
  get upgrade(): boolean {
    return this.offersUpgrade && opensSocket(this.url ?? '', this.headers);
  }

  set upgrade(offersUpgrade: boolean) {
    this.offersUpgrade = offersUpgrade;
  }
}

export interface ServerOptions {
  origins: readonly string[];
  trustedProxies: string[];
  logger: Logger;
  /** Why this node should get no traffic, if it should not. */
  whyNotReady(): string | undefined;
}

/** The HTTP server that every role has: limits, problem documents, health and OpenAPI. */
export async function createServer(options: ServerOptions): Promise<FastifyInstance> {
  const { origins, trustedProxies, logger, whyNotReady } = options;
  const sendProblem = problemSender(logger);
  const server = fastify({
    bodyLimit: MAX_BODY_BYTES,
    trustProxy: trustedProxies.length > 0 && trustedProxies,
    requestTimeout: REQUEST_TIMEOUT_MS,
    connectionTimeout: SILENCE_TIMEOUT_MS,
    http: { IncomingMessage: Request, headersTimeout: REQUEST_TIMEOUT_MS, connectionsCheckingInterval: 1000 },
    // Longer than any URL that Node lets in, so that each route's own schema names the limit.
    routerOptions: { maxParamLength: 16_384 },
    frameworkErrors: sendProblem,
    // Requests that are already on an open connection are served while the node drains.
    return503OnClosing: false,
  });
  keepBodiesRaw(server);
  server.setErrorHandler(sendProblem);
  server.setNotFoundHandler((request, reply) =>
    sendProblem(problem('not_found', 'This node has no such route.'), request, reply),
  );
  if (origins.length > 0) {
    await server.register(cors, {
      origin: [...origins],
      methods: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
      exposedHeaders: ['location', 'retry-after', 'etag', 'traceresponse'],
      maxAge: 3600,
    });
  }
  await serveOpenApi(server);

  server.get('/healthz', { schema: { summary: 'The process runs', tags: ['health'] } }, () => ({ status: 'ok' }));
  server.get('/readyz', { schema: { summary: 'The node can do its work', tags: ['health'] } }, () => {
    const reason = whyNotReady();
    if (reason) throw problem('unavailable', reason);
    return { status: 'ready' };
  });
  return server;
}
