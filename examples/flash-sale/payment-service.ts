// A small payment service that keeps its books in memory. It declines the card "declined".
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Charge } from './payments.ts';

const MAX_BODY_BYTES = 4096;

/** `beforeAnswer` runs once the money has moved, which is the worst moment for the caller to die. */
export async function startPaymentService(port: number, beforeAnswer?: () => unknown) {
  /** By idempotency key. */
  const charges = new Map<string, Charge & { receipt: string }>();

  async function answer(request: IncomingMessage): Promise<[status: number, body: object]> {
    const key = request.headers['idempotency-key'];
    if (request.method !== 'POST' || request.url !== '/charges') return [404, {}];
    if (typeof key !== 'string' || !(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) return [400, {}];
    const { buyer, card, cents } = (await json(request)) as Charge;
    if (card === 'declined') return [402, {}];
    const charge = charges.get(key) ?? { buyer, card, cents, receipt: `receipt-${charges.size + 1}` };
    charges.set(key, charge);
    await beforeAnswer?.();
    return [200, { receipt: charge.receipt }];
  }

  const server = createServer((request, response) => {
    answer(request).then(
      ([status, body]) => response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
      () => response.writeHead(400).end(),
    );
  });
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(port, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    charges,
    close: () => server.close().closeAllConnections(),
  };
}

if (process.argv[1] === import.meta.filename) {
  console.log(`The payment service is listening on ${(await startPaymentService(8090)).url}`);
}
