import { once } from 'node:events';
import { connect } from 'node:net';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { createServer } from '../../ingress/http/server.ts';
import { LONGEST_WAIT_SECONDS } from '../../ingress/writes/accept.ts';

async function serve(addRoute) {
  const logged = [];
  const logger = pino({}, { write: (line) => logged.push(line) });
  const server = await createServer({ origins: [], trustedProxies: [], logger, whyNotReady: () => undefined });
  addRoute(server);
  const { port } = new URL(await server.listen({ host: '127.0.0.1', port: 0 }));
  const client = () => {
    const socket = connect(Number(port), '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    return socket;
  };
  onTestFinished(() => server.close());
  return { http: server.server, logged, client };
}

test("a client that leaves in the middle of its body is not logged as the server's fault", async () => {
  let onError: (...args) => Promise<void>;
  const failed = new Promise((resolve) => (onError = async (_, __, error) => resolve(error.code)));
  const { http, logged, client } = await serve((server) => server.post('/', { onError }, () => 'whole'));
  const socket = client();
  socket.write('POST / HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{');
  await once(http, 'request');
  socket.destroy();
  expect(await failed).toBe('ECONNRESET');
  await new Promise(setImmediate);
  expect(logged).toEqual([]);
});

test('a client that never reads its answer is cut off, but not within the longest wait', async () => {
  const { http, client } = await serve((server) => server.get('/', () => Buffer.alloc(64 * 2 ** 20)));
  expect(http.timeout).toBeGreaterThan(LONGEST_WAIT_SECONDS * 1000);
  http.timeout = 200;
  const accepted = once(http, 'connection');
  client().pause().write('GET / HTTP/1.1\r\nHost: a\r\n\r\n');
  const [socket] = await accepted;
  await once(socket, 'close');
});
