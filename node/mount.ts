// Hands the requests under a prefix to Hubbub's own Fastify, so that neither server's parsers or handlers meet the other's.

import { type IncomingMessage, type Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { opensSocket } from '../ingress/http/server.ts';
import { StartupError } from '../platform/startup-error.ts';

type OnUpgrade = (request: IncomingMessage, socket: Socket, head: Buffer) => void;

/** Node serves an offer to upgrade, such as Java's h2c, as a plain request only while nobody listens for upgrades. */
function serveWithoutUpgrade(server: Server, request: IncomingMessage, socket: Socket, head: Buffer): void {
  const lines = Object.entries(request.headersDistinct).flatMap(([name, values = []]) =>
    name === 'upgrade' ? [] : values.map((value) => `${name}: ${value}\r\n`),
  );
  const start = `${request.method} ${request.url} HTTP/${request.httpVersion}\r\n${lines.join('')}\r\n`;
  socket.unshift(Buffer.concat([Buffer.from(start, 'latin1'), head]));
  server.emit(server instanceof TlsServer ? 'secureConnection' : 'connection', socket);
}

/** Takes the upgrades that are Hubbub's. The rest go where they would have gone without it. */
function shareUpgrades(server: Server, isOwn: (request: IncomingMessage) => boolean, onOwn: OnUpgrade): void {
  const earlier = server.listeners('upgrade') as OnUpgrade[];
  server.removeAllListeners('upgrade').on('upgrade', (request, socket: Socket, head) => {
    if (isOwn(request)) return onOwn(request, socket, head);
    if (earlier.length + server.listenerCount('upgrade') === 1) serveWithoutUpgrade(server, request, socket, head);
    for (const listener of earlier) listener.call(server, request, socket, head);
  });
}

export function mount(scope: FastifyInstance, hubbub: FastifyInstance): void {
  const prefix = scope.prefix.replace(/\/$/, '');
  if (!/^(\/[\w.~-]+)+$/.test(prefix)) {
    const remedy = "Give it a plain path: app.register(hubbub.plugin, { prefix: '/hubbub' }).";
    throw new StartupError(`The plugin's prefix is "${prefix}".`, remedy);
  }
  // By segments, since the app's router may have matched another spelling of the prefix.
  const PREFIX = new RegExp(`^(?:https?://[^/]*)?(?:/+[^/?]+){${prefix.split('/').length - 1}}/?`);
  const upgradeHeads = new WeakMap<object, Buffer>();

  // As a hook of its route, it comes after the app's own onRequest hooks and before any body is read.
  function forward({ raw }: FastifyRequest, reply: FastifyReply): void {
    reply.hijack();
    Object.assign(raw, { url: raw.url?.replace(PREFIX, '/'), prefix, arrivedAt: performance.now() });
    const head = upgradeHeads.get(raw);
    if (!head) return hubbub.routing(raw, reply.raw);
    reply.raw.detachSocket(raw.socket);
    // A node without the reads has no sockets.
    if (!hubbub.server.emit('upgrade', raw, raw.socket, head)) raw.socket.destroy();
  }
  for (const path of ['/', '/*']) scope.all(path, { onRequest: forward, schema: { hide: true } }, () => {});

  scope.addHook('onReady', async () => {
    const isOwn = ({ url = '', headers }: IncomingMessage) =>
      url.startsWith(prefix) && opensSocket(url.slice(prefix.length), headers);
    shareUpgrades(scope.server, isOwn, (request, socket, head) => {
      socket.on('error', () => socket.destroy());
      upgradeHeads.set(request, head);
      // Through the app's router, so that its hooks may refuse a socket as they may a request.
      const refusal = new ServerResponse(request).on('finish', () => socket.destroySoon());
      refusal.assignSocket(socket);
      scope.routing(request, refusal);
    });
  });
}
