import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { StartupError } from '../../startup-error.ts';
import type { KafkaError } from './broker.ts';
import { type Cluster, Connection } from './connection.ts';
import { within } from './within.ts';

const FIRST_RETRY_DELAY_MS = 25;
const LAST_RETRY_DELAY_MS = 500;

type Task<Result> = (connection: Connection) => Promise<Result>;

/** Anything else is worth another try, also the newer error codes that kafkajs does not know. */
function isRefusal(error: KafkaError): boolean {
  return (
    error instanceof StartupError ||
    /AUTHORIZATION_FAILED|TOO_LARGE|INVALID_RECORD/.test(error.type ?? '') ||
    isLoginRefusal(error)
  );
}

export function isLoginRefusal(error: KafkaError): boolean {
  // kafkajs gives a socket that broke during the login the same class as a wrong password.
  const isAboutLogin = error.name === 'KafkaJSSASLAuthenticationError' || /SASL/.test(error.type ?? '');
  return isAboutLogin && !/connect/i.test(error.message);
}

/** Runs tasks on a connection, and replaces the connection whenever one of them fails. */
export class Client {
  readonly #cluster: Cluster;
  readonly #closing = new AbortController();
  #connection: Connection | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    // One wait for each broker may be listening.
    setMaxListeners(0, this.#closing.signal);
  }

  get closed(): boolean {
    return this.#closing.signal.aborted;
  }

  async attempt<Result>(task: Task<Result>): Promise<Result> {
    if (this.closed) throw new Error('The log is closed');
    if (!this.#connection?.intact) {
      this.#connection?.close();
      this.#connection = new Connection(this.#cluster);
    }
    const connection = this.#connection;
    try {
      return await task(connection);
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** Repeats the task until it succeeds, Kafka refuses it for good, or the time is up. */
  async retry<Result>(timeoutMs: number, task: Task<Result>): Promise<Result> {
    const deadline = performance.now() + timeoutMs;
    for (let delayMs = FIRST_RETRY_DELAY_MS; ; delayMs = Math.min(delayMs * 2, LAST_RETRY_DELAY_MS)) {
      try {
        return await this.attempt((connection) => within(deadline - performance.now(), task(connection)));
      } catch (error) {
        // A last attempt without time to finish would hide the cause behind a timeout.
        if (this.closed || isRefusal(error as KafkaError) || performance.now() + 2 * delayMs > deadline) throw error;
      }
      await this.wait(delayMs);
    }
  }

  /** Ends early when the client is closed. */
  wait(delayMs: number): Promise<void> {
    return sleep(delayMs, undefined, { signal: this.#closing.signal }).catch(() => {});
  }

  /** Whatever is under way rejects at once. */
  close(): void {
    this.#closing.abort();
    this.#connection?.close();
  }
}
