import websocket from '@fastify/websocket';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { EngineConfig } from '../../platform/settings/engine-config.ts';
import { problem } from '../../protocol/errors.ts';
import type { Ids } from '../../protocol/ids.ts';
import type { Tokens } from '../http/tokens.ts';
import { Connection } from './connection.ts';
import { converse } from './conversation.ts';
import { type SubscriptionServices, Subscriptions } from './subscriptions.ts';
import { UserSockets } from './user-sockets.ts';

const GOODBYE_MS = 1000;

export interface SocketServices extends Omit<SubscriptionServices, 'maxSubscriptions'> {
  tokens: Tokens;
  ids: Ids;
  config: Pick<EngineConfig, 'sockets' | 'origins'>;
}

// Browsers do not apply CORS to sockets.
function isForeign({ headers: { origin, host } }: FastifyRequest, origins: readonly string[]): boolean {
  return origin !== undefined && !origins.includes(origin) && !(URL.canParse(origin) && new URL(origin).host === host);
}

/** Serves /v1/ws. */
export async function serveSockets(server: FastifyInstance, services: SocketServices): Promise<void> {
  const { tokens, ids, node, telemetry, config } = services;
  const limits = config.sockets;
  const users = new UserSockets(node.bus, ids, telemetry.tracing);
  const subscriptions = new Subscriptions({ ...services, maxSubscriptions: limits.maxSubscriptions });
  const connections = new Set<Connection>();
  const unanswered = new Set<Connection>();

  const heartbeat = setInterval(() => {
    for (const { socket } of unanswered) socket.terminate();
    for (const connection of connections) {
      unanswered.add(connection);
      connection.socket.ping();
    }
  }, limits.heartbeatMs);

  await server.register(websocket, {
    options: { maxPayload: limits.maxFrameBytes },
    errorHandler: (_, socket) => socket.close(),
    preClose(done) {
      clearInterval(heartbeat);
      users.stop();
      for (const connection of connections) connection.close('going_away');
      setTimeout(() => {
        for (const { socket } of connections) socket.terminate();
      }, GOODBYE_MS).unref();
      done();
    },
  });

  server.get(
    '/v1/ws',
    {
      websocket: true,
      schema: { hide: true },
      async onRequest(request) {
        if (isForeign(request, config.origins))
          throw problem('forbidden', 'This origin is not among the config\'s "origins".');
        if (connections.size >= limits.maxPerNode)
          throw problem('overloaded', 'This node has all the sockets that it may.');
      },
    },
    (socket) => {
      const connection = new Connection(socket, limits.maxBufferedBytes, telemetry.metrics);
      connections.add(connection);
      socket.on('pong', () => unanswered.delete(connection));
      socket.on('close', () => {
        connections.delete(connection);
        unanswered.delete(connection);
      });
      converse(connection, { tokens, users, subscriptions, limits, clock: node.clock, logger: telemetry.logger });
    },
  );

  telemetry.metrics.gauge('hubbub_sockets', 'Open sockets.', [], () => [[{}, connections.size]]);
  telemetry.metrics.gauge('hubbub_subscriptions', 'Subscriptions to channels.', [], () => [[{}, subscriptions.count]]);
}
