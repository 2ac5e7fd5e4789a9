// Many chat sessions at once against a slow service: is every reply there, once and in order, and how late is it?
import { deepStrictEqual } from 'node:assert';
import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { Client, forEach, tokenFor, upTo } from './lab/client.ts';
import { type Installation, type Mode, withHubbub } from './lab/installation.ts';
import { machine, percentile, printTable, whole } from './lab/report.ts';

const SERVICE_MS = 200;
const REPLY_WITHIN_MS = 300_000;
/** Sent without waiting, so that each must queue behind the lookup before it. */
const BURST = 3;

export interface ChatOptions {
  mode: Mode;
  sessions: number;
  /** Questions from each session in the paced phase. */
  rounds: number;
  /** The time within which each session asks once, in the paced phase. */
  seconds: number;
}

interface Reply {
  text: string;
  replyTo: string;
}

const botFor = (url: string) => ({
  secret: `whsec_${randomBytes(32).toString('base64')}`,
  intents: {
    orderStatus: {
      phrases: ['where is my order', 'where is order 1234', 'track my parcel', 'has my order shipped'],
      slots: { order: { pattern: '\\d+', prompt: 'Which order?' } },
      lookups: { order: { url } },
      reply: '{results.order.owner} has {results.order.number}.',
    },
  },
});

/** It notes how long each message's last lookup really took, which on a busy machine is over SERVICE_MS. */
async function startService() {
  const tookMs = new Map<string, number>();
  const service = { tookMs, callCount: 0, url: '', close: () => server.close().closeAllConnections() };
  async function respond(request: IncomingMessage, response: ServerResponse) {
    const startedAt = performance.now();
    const question = await json(request).catch(() => undefined);
    if (!question) return;
    const { messageId, user, slots } = question as {
      messageId: string;
      user: { id: string };
      slots: { order: string };
    };
    service.callCount++;
    await sleep(SERVICE_MS);
    tookMs.set(messageId, performance.now() - startedAt);
    response.end(JSON.stringify({ owner: user.id, number: slots.order }));
  }
  const server = createServer(
    { keepAliveTimeout: REPLY_WITHIN_MS },
    (request, response) => void respond(request, response),
  );
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 8192 }), 'listening');
  service.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return service;
}

/** One user with a session and a socket. It emits each frame under its type. */
class Customer extends EventEmitter {
  readonly #expected: Reply[] = [];
  readonly #pushed: Reply[] = [];
  readonly #client: Client;
  readonly #user: string;
  readonly #token: string;
  #socket: WebSocket | undefined;
  #path = '';

  constructor(client: Client, user: string) {
    super();
    this.#client = client;
    this.#user = user;
    this.#token = tokenFor(user);
  }

  async connect(url: string): Promise<void> {
    const { id } = await this.#client.call<{ id: string }>('POST', '/v1/sessions', { token: this.#token, body: {} });
    this.#path = `/v1/sessions/${id}/messages`;
    const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/ws`);
    this.#socket = socket;
    socket.on('message', (data: Buffer) => {
      const frame = JSON.parse(data.toString());
      for (const { from, text, replyTo } of frame.events ?? [])
        if (from === 'bot') this.#pushed.push({ text, replyTo });
      if (frame.type === 'error') console.error(`The socket of ${this.#user} was refused: ${frame.code}`);
      else this.emit(frame.type);
    });
    await once(socket, 'open');
    socket.on('error', (error) => console.error(`The socket of ${this.#user} failed: ${error.message}`));
    socket.send(JSON.stringify({ type: 'auth', token: this.#token }));
    await this.#next('ready');
    socket.send(JSON.stringify({ type: 'subscribe', channel: `session:${id}` }));
    await this.#next('subscribed');
  }

  /** Gives the message's id once it is accepted. */
  async ask(): Promise<string> {
    const order = String(1000 + this.#expected.length);
    const call = {
      token: this.#token,
      body: { text: `where is order ${order}?` },
      headers: { 'idempotency-key': order },
    };
    const { id } = await this.#client.call<{ id: string }>('POST', this.#path, call);
    this.#expected.push({ text: `${this.#user} has ${order}.`, replyTo: id });
    return id;
  }

  async allAnswered(): Promise<void> {
    while (this.#pushed.length < this.#expected.length) await this.#next('events');
  }

  async check(): Promise<void> {
    const { items } = await this.#client.call<{ items: (Reply & { from: string })[] }>(
      'GET',
      `${this.#path}?limit=100`,
      {
        token: this.#token,
      },
    );
    const listed = items.filter(({ from }) => from === 'bot').map(({ text, replyTo }) => ({ text, replyTo }));
    deepStrictEqual({ pushed: this.#pushed, listed }, { pushed: this.#expected, listed: this.#expected });
  }

  close(): void {
    this.#socket?.terminate();
  }

  async #next(type: string): Promise<void> {
    await once(this, type, { signal: AbortSignal.timeout(REPLY_WITHIN_MS) }).catch(() => {
      throw new Error(
        `${this.#user} got no "${type}" frame, after ${this.#pushed.length} of ${this.#expected.length} replies.`,
      );
    });
  }
}

async function converse(hubbub: Installation, tookMs: Map<string, number>, { sessions, rounds, seconds }: ChatOptions) {
  const client = new Client(hubbub.nodes);
  const customers = upTo(sessions).map((index) => new Customer(client, `user-${index}`));
  async function addedMs(customer: Customer): Promise<number> {
    const startedAt = performance.now();
    const id = await customer.ask();
    await customer.allAnswered();
    return performance.now() - startedAt - (tookMs.get(id) ?? 0);
  }
  const row = (label: string, values: number[]) => [
    label,
    ...[0.5, 0.99, 1].map((at) => whole(percentile(values, at))),
  ];

  try {
    await forEach(customers.entries(), 100, ([index, customer]) =>
      customer.connect(hubbub.nodes[index % hubbub.nodes.length]?.url as string),
    );
    console.log(`${whole(sessions)} sessions are open, each with a socket`);
    const paced: number[] = [];
    const startedAt = performance.now();
    const pace = async (customer: Customer, index: number) => {
      for (const round of upTo(rounds)) {
        await sleep(Math.max(0, startedAt + (round + index / sessions) * seconds * 1000 - performance.now()));
        paced.push(await addedMs(customer));
      }
    };
    await Promise.all(customers.map(pace));
    console.log('The paced questions are answered');
    const together = await Promise.all(customers.map(addedMs));
    const burst = async (customer: Customer) => {
      for (const _ of upTo(BURST)) await customer.ask();
      await customer.allAnswered();
    };
    await Promise.all(customers.map(burst));
    await forEach(customers, 100, (customer) => customer.check());
    printTable(
      ['Time added to the service, from POST to push', 'Median ms', '99th percentile', 'Most'],
      [
        row(`${whole(sessions / seconds)} questions a second`, paced),
        row('All sessions in the same instant', together),
      ],
    );
  } finally {
    for (const customer of customers) customer.close();
    await client.close();
  }
}

export async function chat(options: ChatOptions): Promise<void> {
  const { mode, sessions, rounds, seconds } = options;
  if (!(sessions > 0 && seconds > 0 && rounds > 0 && rounds <= 40)) {
    throw new Error('Use at least 1 session and 1 second, and from 1 to 40 rounds.');
  }
  console.log(`A fresh Hubbub (${mode}) and a service that takes ${SERVICE_MS} ms, on ${machine()}`);
  const service = await startService();
  try {
    const config = { limits: false, support: botFor(service.url) };
    await withHubbub(mode, { config, nodeCount: 2 }, (hubbub) => converse(hubbub, service.tookMs, options));
    const total = whole(sessions * (rounds + 1 + BURST));
    console.log(
      `All ${total} replies came once and in order, by socket and by GET, from ${whole(service.callCount)} lookups.`,
    );
  } finally {
    service.close();
  }
}
