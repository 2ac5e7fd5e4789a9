import type { MessagePort } from 'node:worker_threads';
import type { Database } from '../database.ts';
import { PooledDatabase } from '../pooled-database.ts';
import { PortSocket } from './port-socket.ts';

class EmbeddedClient extends PooledDatabase {
  readonly #port: MessagePort;

  constructor(port: MessagePort) {
    // pg would take whatever is left out here from the PG* variables, which are meant for another database.
    super({
      stream: () => new PortSocket(port),
      user: 'postgres',
      ssl: false,
      sslnegotiation: 'postgres',
      connectionTimeoutMillis: 30_000,
      idleTimeoutMillis: 0,
    });
    this.#port = port;
  }

  override async close(): Promise<void> {
    await super.close();
    this.#port.close();
  }
}

/** Works in any thread. Statements are encoded and results parsed here, which spares the database's thread. */
export function embeddedClient(port: MessagePort): Database {
  return new EmbeddedClient(port);
}
