import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { type PostgresRequest, RequestReader } from './postgres-requests.ts';

/** A whole request that Postgres has not seen yet. */
export interface Held<Sender> {
  sender: Sender;
  request: PostgresRequest;
  toSender: Socket;
  toPostgres: Socket;
}

interface Trap<Sender> {
  matches(request: PostgresRequest, sender: Sender): boolean;
  spring(held: Held<Sender>): void;
}

/** Stands between the nodes and Postgres, so that a fault can strike at a chosen statement. */
export class PostgresTap<Sender> {
  readonly #port: number;
  readonly #servers: Server[] = [];
  readonly #traps = new Set<Trap<Sender>>();

  constructor(port: number) {
    this.#port = port;
  }

  /** Gives the port for this sender to use. */
  async listen(sender: Sender): Promise<number> {
    const server = createServer((socket) => this.#relay(sender, socket, connect(this.#port, '127.0.0.1')));
    this.#servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  }

  /** Holds back the next request that matches, and hands it to `spring`. */
  trap(trap: Trap<Sender>): void {
    this.#traps.add(trap);
  }

  close(): void {
    for (const server of this.#servers) server.close();
  }

  #relay(sender: Sender, toSender: Socket, toPostgres: Socket): void {
    for (const socket of [toSender, toPostgres]) socket.setNoDelay().on('error', () => {});
    toSender.on('close', () => toPostgres.end());
    toPostgres.on('close', () => toSender.end());
    toPostgres.on('data', (chunk) => toSender.write(chunk));

    const reader = new RequestReader();
    toSender.on('data', (chunk: Buffer) => {
      for (const request of reader.read(chunk)) {
        const trap = [...this.#traps].find(({ matches }) => matches(request, sender));
        if (trap && this.#traps.delete(trap)) trap.spring({ sender, request, toSender, toPostgres });
        else toPostgres.write(request.bytes);
      }
    });
  }
}
