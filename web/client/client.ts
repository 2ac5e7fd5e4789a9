import type { Static, TSchema } from 'typebox';
import { type BatchAnswer, describeWrite, refusalIn } from './batch.ts';
import { Channels, type Subscriber } from './channels.ts';
import { type Claims, Credentials, readClaims, type TokenSource } from './credentials.ts';
import { HubbubError } from './errors.ts';
import type { EventOf } from './events.ts';
import { type HttpSettings, type RequestInput, type RequestOptions, send } from './http.ts';
import type { Socket } from './link.ts';
import { isSettled, type MaybeOutcome, type Outcome, Outcomes } from './outcomes.ts';
import type { Calls, Writes } from './routes.ts';
import { randomKey } from './waiting.ts';

export interface ClientOptions {
  /** Such as `https://hubbub.example.com`. */
  url: string;
  token?: TokenSource;
  /** The server refused this token, for a request or on the socket. */
  onTokenRefused?(token: string): void;
  /** For one attempt. 15 s by default. */
  timeoutMs?: number;
  /** How long after the first attempt another may start. 30 s by default. */
  retryForMs?: number;
  /** A socket that is silent for two of these is replaced. 20 s by default. */
  heartbeatMs?: number;
  fetch?: typeof fetch;
  openSocket?(url: string): Socket;
}

export interface WriteOptions extends RequestOptions {
  /** A random one by default. Give your own to make a write safe to repeat after a restart. */
  idempotencyKey?: string;
}

/** A write that is durable, and will get an outcome. */
export interface Accepted<Result = unknown> {
  eventId: string;
  /** Of what the write creates, if anything. */
  id?: string;
  outcome(options?: Pick<RequestOptions, 'signal'>): Promise<Outcome<Result>>;
}

export interface Applied<Result = unknown> {
  eventId: string;
  id?: string;
  result: Result;
}

type Arguments<Input> = Partial<Input> extends Input ? [input?: Input] : [input: Input];
type CallInput<Route extends keyof Calls> = Omit<Calls[Route], 'response'> & RequestOptions;
type WriteArguments<Route extends keyof Writes> = Arguments<Writes[Route] & WriteOptions>;
type Listed = { response: { items: unknown[]; nextCursor: string | null } };
type Lists = { [Route in keyof Calls]: Calls[Route] extends Listed ? Route : never }[keyof Calls];

export type ResponseOf<Route extends keyof Calls> = Calls[Route]['response'];
export type ItemOf<Route extends Lists> = ResponseOf<Route>['items'][number];

/** One write of a batch. */
export type BatchWrite = {
  [Route in keyof Writes]: Writes[Route] & { route: Route } & Pick<WriteOptions, 'idempotencyKey' | 'actFor'>;
}[keyof Writes];

type WriteAnswer = MaybeOutcome & Omit<Accepted, 'outcome'>;

type ActorCall<Messages extends Record<string, TSchema>, Answer> = <Name extends keyof Messages & string>(
  message: Name,
  payload: Static<Messages[Name]>,
  options?: WriteOptions,
) => Promise<Answer>;

export interface ActorHandle<Messages extends Record<string, TSchema>> {
  write: ActorCall<Messages, Accepted>;
  apply: ActorCall<Messages, Applied>;
}

/** One user's way to one installation. */
export class Client {
  readonly #settings: HttpSettings;
  readonly #outcomes = new Outcomes();
  readonly #channels: Channels;
  readonly #running = new Set<AbortController>();

  constructor(options: ClientOptions & Required<Pick<ClientOptions, 'openSocket'>>) {
    const { timeoutMs = 15_000, retryForMs = 30_000, heartbeatMs = 20_000, openSocket } = options;
    if (!/^https?:\/\/[^/?#]+[^?#]*$/.test(options.url)) {
      throw new TypeError(`The url must be like https://hubbub.example.com, not "${options.url}".`);
    }
    const credentials = new Credentials(options.token, options.onTokenRefused);
    const common = { url: options.url.replace(/\/$/, ''), credentials };
    this.#settings = { ...common, timeoutMs, retryForMs, fetch: options.fetch ?? fetch };
    this.#channels = new Channels({ ...common, heartbeatMs, openSocket }, this.#outcomes);
  }

  /** What the token says of its user, unchecked. Undefined when signed out. */
  async claims(): Promise<Claims | undefined> {
    return readClaims(await this.#settings.credentials.token());
  }

  /** Asks the token's function again now. */
  async renewToken(): Promise<void> {
    const { credentials } = this.#settings;
    credentials.renewAt = 0;
    await credentials.token();
  }

  /** Calls a route that answers by itself, such as `GET /v1/comments/:id`. */
  call<Route extends keyof Calls>(route: Route, ...[input]: Arguments<CallInput<Route>>): Promise<ResponseOf<Route>> {
    return this.#send(route, input as RequestInput);
  }

  /** Walks a list through all its pages. */
  async *items<Route extends Lists>(route: Route, ...[given]: Arguments<CallInput<Route>>) {
    let input = (given ?? {}) as RequestInput;
    for (;;) {
      const { items, nextCursor } = await this.#send<Listed['response']>(route, input);
      yield* items as ItemOf<Route>[];
      if (nextCursor === null) return;
      input = { ...input, query: { ...input.query, cursor: nextCursor } };
    }
  }

  /** Resolves once the write is durable. */
  write<Route extends keyof Writes>(route: Route, ...[input]: WriteArguments<Route>): Promise<Accepted> {
    return this.#write(route, input as RequestInput);
  }

  /** Resolves once the write is applied, and throws if it is rejected or fails. */
  apply<Route extends keyof Writes>(route: Route, ...[input]: WriteArguments<Route>): Promise<Applied> {
    return this.#apply(route, input as RequestInput);
  }

  /** Up to 1,000 writes in one request, stored in order. Gives for each what `write` would have given or thrown. */
  async batch(writes: readonly BatchWrite[], options: RequestOptions = {}): Promise<(Accepted | HubbubError)[]> {
    const described = writes.map(describeWrite);
    const sendable = described.filter((write) => !(write instanceof HubbubError));
    const input = {
      ...options,
      headers: { 'idempotency-key': randomKey(), ...options.headers },
      body: { writes: sendable },
    };
    const answers =
      sendable.length > 0 ? (await this.#send<ResponseOf<'POST /v1/batch'>>('POST /v1/batch', input)).answers : [];
    return described.map((write) => {
      if (write instanceof HubbubError) return write;
      const answer = answers.shift() as BatchAnswer;
      return answer.status < 400
        ? this.#accepted(answer.body as WriteAnswer, write.actFor ?? options.actFor)
        : refusalIn(answer, write.idempotencyKey);
    });
  }

  /** One of your own actors: `client.actor<typeof counter>('counter', 'visits')`. */
  actor<Actor extends { schemas: Record<string, TSchema> }>(type: string, key: string): ActorHandle<Actor['schemas']> {
    const route = 'POST /v1/actors/:type/:key/:message';
    const params = (message: string) => ({ type, key, message });
    return {
      write: (message, body, options) => this.#write(route, { ...options, params: params(message), body }),
      apply: (message, body, options) => this.#apply(route, { ...options, params: params(message), body }),
    };
  }

  /** Waits through outages until the event has ended, or the signal aborts. */
  outcome(eventId: string, { signal, actFor }: Pick<RequestOptions, 'signal' | 'actFor'> = {}): Promise<Outcome> {
    return this.#run(signal, (signal) => {
      const input = { params: { eventId }, signal, actFor, retryForMs: 0 };
      const ask = () => send(this.#settings, 'GET /v1/events/:eventId', input) as Promise<MaybeOutcome>;
      return this.#outcomes.wait(eventId, ask, signal);
    });
  }

  /** Gives the function that unsubscribes. A socket is open only while there is a subscription. */
  subscribe<Name extends string>(channel: Name, subscriber: Subscriber<EventOf<Name>>): () => void {
    return this.#channels.subscribe(channel, subscriber);
  }

  /** Ends all subscriptions, and rejects whatever is under way with the code `closed`. */
  close(): void {
    this.#channels.close();
    for (const running of this.#running) running.abort(new HubbubError('closed', 'The client was closed.'));
  }

  async #run<Value>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    const running = new AbortController();
    this.#running.add(running);
    try {
      return await work(signal ? AbortSignal.any([signal, running.signal]) : running.signal);
    } finally {
      this.#running.delete(running);
    }
  }

  #send<Value>(route: string, input: RequestInput = {}): Promise<Value> {
    return this.#run(input.signal, (signal) => send(this.#settings, route, { ...input, signal }) as Promise<Value>);
  }

  async #write(route: string, input: RequestInput & WriteOptions = {}): Promise<Accepted> {
    const { idempotencyKey = randomKey(), actFor } = input;
    const headers = { ...input.headers, 'idempotency-key': idempotencyKey };
    const answer = await this.#send<WriteAnswer>(route, { ...input, headers }).catch((error: unknown) => {
      throw error instanceof HubbubError ? Object.assign(error, { idempotencyKey }) : error;
    });
    return this.#accepted(answer, actFor);
  }

  #accepted({ id, ...answer }: WriteAnswer, actFor: string | undefined): Accepted {
    const { eventId } = answer;
    return {
      eventId,
      id,
      outcome: async (options) => (isSettled(answer) ? answer : this.outcome(eventId, { ...options, actFor })),
    };
  }

  async #apply(route: string, input: RequestInput = {}): Promise<Applied> {
    const prefer = `wait=${Math.floor(this.#settings.timeoutMs / 3000)}`;
    const { eventId, id, outcome } = await this.#write(route, { ...input, headers: { prefer, ...input.headers } });
    const ended = await outcome({ signal: input.signal });
    if (ended.status === 'applied') return { eventId, id, result: ended.result };
    throw new HubbubError(ended.error.code, ended.error.message, { eventId });
  }
}
