import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { type PGlite, protocol } from '@electric-sql/pglite';
import type { Database } from '../database.ts';
import { silentTransactionLimitMs } from '../session-settings.ts';
import { embeddedClient } from './client.ts';
import { postBytes } from './port-socket.ts';

const idleStatus = 'I'.charCodeAt(0);

/** Shares PGlite's one session among connections: in order of arrival, and a whole transaction at a time. */
export class EmbeddedServer {
  readonly #pglite: PGlite;
  readonly #ports = new Set<MessagePort>();
  /** A connection sends its next request only after the answer to its last. */
  readonly #waiting = new Map<MessagePort, Uint8Array>();
  #inTransaction: MessagePort | undefined;
  #silence: NodeJS.Timeout | undefined;

  constructor(pglite: PGlite) {
    this.#pglite = pglite;
  }

  /** Serves the `embeddedClient` at the other end, which sends a further port for each of its connections. */
  accept(client: MessagePort): void {
    this.#listen(client, (connection: MessagePort) =>
      this.#listen(connection, (request: Uint8Array) => {
        this.#waiting.set(connection, request);
        this.#serve();
      }),
    );
  }

  /** A client for this thread. */
  connect(): Database {
    const { port1, port2 } = new MessageChannel();
    this.accept(port1);
    return embeddedClient(port2);
  }

  async close(): Promise<void> {
    this.#waiting.clear();
    for (const port of this.#ports) this.#drop(port);
    await this.#pglite.close();
  }

  #listen<Message>(port: MessagePort, receive: (message: Message) => void): void {
    this.#ports.add(port);
    port.on('message', (message) => {
      if (this.#ports.has(port)) receive(message);
    });
    port.on('close', () => this.#drop(port));
  }

  #drop(port: MessagePort): void {
    this.#ports.delete(port);
    this.#waiting.delete(port);
    port.close();
    if (port !== this.#inTransaction) return;
    clearTimeout(this.#silence);
    this.#inTransaction = undefined;
    this.#execute(protocol.serialize.query('rollback'));
    this.#serve();
  }

  #serve(): void {
    for (;;) {
      const connection = this.#inTransaction ?? this.#waiting.keys().next().value;
      const request = connection && this.#waiting.get(connection);
      if (!connection || !request) return;
      this.#waiting.delete(connection);
      clearTimeout(this.#silence);

      const answer = this.#execute(request);
      // An answer ends with ReadyForQuery, whose last byte is the state of the transaction.
      this.#inTransaction = answer.at(-1)?.at(-1) === idleStatus ? undefined : connection;
      postBytes(connection, answer);
      if (this.#inTransaction) {
        this.#silence = setInterval(() => this.#waiting.size > 0 && this.#drop(connection), silentTransactionLimitMs);
      }
    }
  }

  #execute(request: Uint8Array): Uint8Array[] {
    const answer: Uint8Array[] = [];
    // Without syncToFs, which only browsers need, the work is done by the time this returns.
    void this.#pglite.execProtocolRawStream(request, {
      syncToFs: false,
      onRawData: (bytes) => answer.push(bytes.slice()),
    });
    return answer;
  }
}
