import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

export type TcpProxy = Awaited<ReturnType<typeof startTcpProxy>>;

/** Stands between a test and a service on loopback, given by its URL or port, and fails on request. */
export async function startTcpProxy(target: string | number) {
  let targetPort = typeof target === 'number' ? target : Number(new URL(target).port);
  const sockets = new Set<Socket>();
  const silenced = new WeakSet<Socket>();
  let state: 'open' | 'cut' | 'silent' = 'open';
  let requestBudgetBytes = Number.POSITIVE_INFINITY;
  let answersLost = false;
  let hearAnswer = (_: Buffer): unknown => undefined;

  function relay(from: Socket, to: Socket, allow: (chunk: Buffer) => Buffer | undefined) {
    sockets.add(from.setNoDelay());
    if (state === 'silent') silenced.add(from);
    from.on('data', (chunk) => {
      const allowed = silenced.has(from) ? undefined : allow(chunk);
      if (allowed) to.write(allowed);
    });
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      if (!silenced.has(from)) to.end();
    });
  }

  function silence() {
    state = 'silent';
    for (const socket of sockets) silenced.add(socket);
  }

  function cut() {
    state = 'cut';
    for (const socket of sockets) socket.destroy();
  }

  const server = createServer((client) => {
    if (state === 'cut') return void client.resetAndDestroy();
    const service = connect(targetPort, '127.0.0.1');
    relay(client, service, (chunk) => {
      const allowed = chunk.subarray(0, requestBudgetBytes);
      requestBudgetBytes -= allowed.length;
      if (requestBudgetBytes === 0) silence();
      return allowed;
    });
    service.on('data', (chunk) => hearAnswer(chunk));
    relay(service, client, (chunk) => (answersLost ? void cut() : chunk));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  return {
    port,
    /** The target's URL, leading through the proxy. */
    url: typeof target === 'number' ? `tcp://127.0.0.1:${port}` : Object.assign(new URL(target), { port }).href,
    /** Closes every connection and resets new ones, as a stopped service does. */
    cut,
    /** Drops all bytes and tells neither side, as a dead network does. Those connections never recover. */
    silence,
    /** Falls silent once clients have sent this many more bytes, as if the sender had frozen there. */
    silenceAfter(bytes: number) {
      requestBudgetBytes = bytes;
    },
    /** Lets requests through, and cuts in place of the next answer. */
    cutAtNextAnswer() {
      answersLost = true;
    },
    onAnswer(listener: typeof hearAnswer) {
      hearAnswer = listener;
    },
    /** New connections go to this port. */
    leadTo(port: number) {
      targetPort = port;
    },
    /** New connections work again. */
    restore() {
      state = 'open';
      requestBudgetBytes = Number.POSITIVE_INFINITY;
      answersLost = false;
    },
    async close() {
      cut();
      await once(server.close(), 'close');
    },
  };
}

/** A proxy that is closed when the running test ends. */
export async function proxyForTest(target: string | number) {
  const proxy = await startTcpProxy(target);
  onTestFinished(() => proxy.close());
  return proxy;
}
