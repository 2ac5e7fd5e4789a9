// Stands between a browser and a node on loopback, and loses the requests or the answers that a test names.
import { once } from 'node:events';
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { onTestFinished } from 'vitest';

type Handler = (request: IncomingMessage, response: ServerResponse, ended: Promise<void>) => unknown;

/** Closed when the running test ends. Patterns are matched against "METHOD /path?query". */
export async function lossyProxyForTest(target: string) {
  const place = { host: '127.0.0.1', port: Number(new URL(target).port) };
  const faults = new Set<{ pattern: RegExp; timesLeft: number; ended: Promise<void>; handle: Handler }>();
  const sockets = new Set<Socket>();
  const seen: string[] = [];
  const webSockets = new Set<Duplex>();
  let isCut = false;
  let areWebSocketsCut = false;

  function relay(request: IncomingMessage, response: ServerResponse, isAnswerLost = false) {
    const { method, url: path, headers } = request;
    const onward = forward({ ...place, method, path, headers, agent: false }, (answer) => {
      if (isAnswerLost) return void answer.resume().on('end', () => response.destroy());
      // Chromium would by itself repeat a request that is lost on a connection that it has used before.
      answer.pipe(response.writeHead(answer.statusCode, { ...answer.headers, connection: 'close' }));
    });
    request.pipe(onward.on('error', () => response.destroy()));
  }

  const server = createServer((request, response) => {
    const line = `${request.method} ${request.url}`;
    if (request.method === 'OPTIONS') return relay(request, response);
    seen.push(line);
    const fault = [...faults].find(({ pattern, timesLeft }) => timesLeft > 0 && pattern.test(line));
    if (!fault) return relay(request, response);
    fault.timesLeft--;
    fault.handle(request, response, fault.ended);
  });
  server.on('connection', (socket) => {
    if (isCut) return void socket.resetAndDestroy();
    sockets.add(socket.on('close', () => sockets.delete(socket)));
  });
  server.on('upgrade', ({ url, headers }, socket) => {
    if (areWebSocketsCut) return void socket.destroy();
    webSockets.add(socket);
    const node = connect(place);
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    node.write(`GET ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
    for (const [from, to] of [
      [socket, node],
      [node, socket],
    ]) {
      from.on('error', () => {}).on('close', () => to.destroy());
      from.pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  /** Gives the function that ends the fault. */
  function addFault(pattern: RegExp, timesLeft = Number.POSITIVE_INFINITY, handle: Handler) {
    let end: () => void;
    const fault = { pattern, timesLeft, handle, ended: new Promise<void>((resolve) => (end = resolve)) };
    faults.add(fault);
    return () => {
      faults.delete(fault);
      end();
    };
  }

  function cut() {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  }

  onTestFinished(async () => {
    cut();
    await once(server.close(), 'close');
  });

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Every request but the preflights. */
    seen,
    /** The node never gets them. */
    dropRequests: (pattern: RegExp, times?: number) => addFault(pattern, times, (_, response) => response.destroy()),
    /** The node acts on them, and the browser never hears of it. */
    dropAnswers: (pattern: RegExp, times?: number) =>
      addFault(pattern, times, (request, response) => relay(request, response, true)),
    /** They wait until the fault is ended, and then go on. */
    hold: (pattern: RegExp, times?: number) =>
      addFault(pattern, times, (request, response, ended) => ended.then(() => relay(request, response))),
    /** Refuses them in the node's place, with a problem document. */
    answer: (pattern: RegExp, status: number, problem = {}, times?: number) =>
      addFault(pattern, times, (_, response) => {
        const type = 'application/problem+json';
        response.writeHead(status, { 'content-type': type, 'access-control-allow-origin': '*', connection: 'close' });
        response.end(JSON.stringify({ status, code: 'internal_error', detail: 'The proxy refused it.', ...problem }));
      }),
    /** Closes every connection, WebSockets too, and resets new ones. */
    cut,
    cutWebSockets() {
      areWebSocketsCut = true;
      for (const socket of webSockets) socket.destroy();
    },
    restore() {
      isCut = false;
      areWebSocketsCut = false;
    },
  };
}
