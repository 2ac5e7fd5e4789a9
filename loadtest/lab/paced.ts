// Requests at a fixed arrival rate, each timed from when it was due. wrk cannot do this: it times from the sending,
// which hides the wait for a free connection.
import type { Socket } from 'node:net';
import { forEach, upTo } from './client.ts';
import { connectRaw } from './raw-socket.ts';
import { formatRequest, type PlannedRequest } from './wrk.ts';

/** What is not sent this long after the schedule's end is never sent. */
const OVERRUN_MS = 3000;
const ANSWER_LIMIT_MS = 60_000;
const IDLE = -1;
const GREETING = { method: 'GET', path: '/healthz' };

export interface PacedResult {
  /** Of each request that was sent, in the order of the requests. */
  statuses: number[];
  latenciesMs: number[];
  seconds: number;
}

interface Line {
  socket: Socket;
  index: number;
}

export class PacedSender {
  readonly #isPool: boolean;
  readonly #all: Line[] = [];
  /** A queue in two stacks, since shifting a long array copies it. */
  #free: Line[] = [];
  #freed: Line[] = [];
  #onAnswer = (_index: number, _status: number) => {};
  #onLoss = () => {};

  /** As a pool, it takes the connection that was used last, as HTTP clients do. Otherwise they take turns, so that all are in use. */
  constructor({ isPool = false } = {}) {
    this.#isPool = isPool;
  }

  async connect(url: string, connections: number): Promise<this> {
    await forEach(upTo(connections), 100, async () => {
      const socket = await connectRaw(url, (bytes) => this.#take(line, bytes));
      const line: Line = { socket: socket.on('error', () => {}).on('close', () => this.#lose(line)), index: IDLE };
      this.#all.push(line);
      this.#free.push(line);
    });
    // A server soon cuts off a connection that has never asked anything.
    if (this.#isPool) await this.#send(Array(connections).fill(Buffer.from(formatRequest(GREETING))), 1e-6);
    return this;
  }

  /** Formats the requests, and gives the function that sends them. */
  prepare(requests: readonly PlannedRequest[], perSecond: number): () => Promise<PacedResult> {
    const formatted = requests.map((request) => Buffer.from(formatRequest(request)));
    return () => this.#send(formatted, 1000 / perSecond);
  }

  close(): void {
    for (const { socket } of this.#all) socket.destroy();
  }

  #lose(line: Line): void {
    if (!this.#isPool || line.index !== IDLE) this.#onLoss();
  }

  #take(line: Line, bytes: Buffer): number {
    const headLength = bytes.indexOf('\r\n\r\n') + 4;
    if (headLength < 4) return 0;
    const head = bytes.toString('latin1', 0, headLength);
    const length = headLength + Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
    if (bytes.length < length) return 0;
    const { index } = line;
    line.index = IDLE;
    (this.#isPool ? this.#free : this.#freed).push(line);
    this.#onAnswer(index, Number(head.slice(9, 12)));
    return length;
  }

  #send(requests: Buffer[], gapMs: number): Promise<PacedResult> {
    const [statuses, latenciesMs] = [requests.map(() => 0), requests.map(() => 0)];
    const startedAt = performance.now();
    const lastSendMs = requests.length * gapMs + OVERRUN_MS;
    let [sentCount, answeredCount] = [0, 0];
    let timer: NodeJS.Timeout;
    return new Promise<PacedResult>((resolve, reject) => {
      const sendDue = () => {
        const elapsedMs = performance.now() - startedAt;
        const isOver = elapsedMs > lastSendMs;
        const dueCount = isOver ? sentCount : Math.min(requests.length, elapsedMs / gapMs);
        while (sentCount < dueCount && this.#free.length + this.#freed.length > 0) {
          if (this.#free.length === 0) [this.#free, this.#freed] = [this.#freed.reverse(), []];
          const line = this.#free.pop() as Line;
          if (line.socket.destroyed) continue;
          line.index = sentCount++;
          line.socket.write(requests[line.index] as Buffer);
        }
        if (answeredCount === sentCount && (sentCount === requests.length || isOver)) {
          const sent = (values: number[]) => values.slice(0, sentCount);
          resolve({ statuses: sent(statuses), latenciesMs: sent(latenciesMs), seconds: elapsedMs / 1000 });
        }
        if (elapsedMs > lastSendMs + ANSWER_LIMIT_MS) reject(new Error('Some requests got no answer.'));
      };
      this.#onLoss = () => reject(new Error('The server closed a connection.'));
      this.#onAnswer = (index, status) => {
        answeredCount++;
        statuses[index] = status;
        latenciesMs[index] = performance.now() - startedAt - index * gapMs;
        sendDue();
      };
      timer = setInterval(sendDue, 1);
    }).finally(() => clearInterval(timer));
  }
}
