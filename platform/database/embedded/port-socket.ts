import { Duplex } from 'node:stream';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { asBuffer } from '../../../protocol/codec.ts';

/** AuthenticationOk, then ReadyForQuery. */
const welcome = Buffer.from('R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I', 'latin1');
const terminate = 'X'.charCodeAt(0);

/** Joins chunks into memory of their own, which can be transferred to another thread. */
export function postBytes(port: MessagePort, chunks: readonly Uint8Array[]): void {
  const bytes = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  port.postMessage(bytes, [bytes.buffer]);
}

/**
 * What pg takes for a socket: a channel of its own to the embedded database. pg writes each request at once, so
 * every message on the channel is one whole request or one whole answer.
 */
export class PortSocket extends Duplex {
  readonly #port: MessagePort;
  #greeted = false;

  constructor(server: MessagePort) {
    super();
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    port1.on('message', (answer: Uint8Array) => this.push(asBuffer(answer)));
    port1.on('close', () =>
      this.destroy(new Error('The embedded database has stopped, or ended a transaction that kept others waiting.')),
    );
    server.postMessage(port2, [port2]);
  }

  connect(): void {
    process.nextTick(() => this.emit('connect'));
  }

  setNoDelay(): void {}

  ref(): void {}

  override _read(): void {}

  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    const chunks = writes.map(({ chunk }) => chunk);
    if (!this.#greeted) {
      // There is one session, and it is already open.
      this.#greeted = true;
      process.nextTick(() => this.push(welcome));
    } else if (chunks[0]?.[0] === terminate) this.destroy();
    else postBytes(this.#port, chunks);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#port.close();
    done(error);
  }
}
