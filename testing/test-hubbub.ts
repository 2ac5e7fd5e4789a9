import { randomBytes } from 'node:crypto';
import type { Static } from 'typebox';
import type { Recipient, Schemas } from '../api/actor-context.ts';
import type { ActorType } from '../api/actor-type.ts';
import type { Consumer } from '../api/define-consumer.ts';
import type { Effect } from '../api/define-effect.ts';
import type { Config } from '../api/define-feature.ts';
import { signToken } from '../ingress/http/tokens.ts';
import { appFrom } from '../node/load-app.ts';
import type { Database, Row } from '../platform/database/database.ts';
import { getOrCreate } from '../platform/maps.ts';
import type { Caller, Outcome } from '../protocol/envelope.ts';
import { type EventAddress, locateEvent, newEnvelopeId } from '../protocol/ids.ts';
import { partitionOf } from '../protocol/partitioner.ts';
import { keyProblem } from '../protocol/plain-data.ts';
import { type ChannelEvent, channelKind, type Frame } from '../store/channels.ts';
import { loadAllDeadLetters } from '../store/dead-letters.ts';
import type { Source } from '../store/entries.ts';
import { actorName, readSource, splitName } from '../store/entries.ts';
import { listEntries } from '../store/entry-scans.ts';
import { loadHistory } from '../store/frames.ts';
import { loadOutcomes } from '../store/outcomes.ts';
import { type Engine, startEngine, type World } from './engine.ts';
import { findNextDue, Settler } from './settle.ts';
import { type Answer, type AnyEffect, type Stub, Stubs } from './stubs.ts';
import { MemoryTopics } from './topics.ts';
import type {
  Accepted,
  CloudEvent,
  DeadLetter,
  FedRecord,
  RequestOptions,
  SendOptions,
  TestOptions,
  TestResponse,
  User,
} from './types.ts';

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
// biome-ignore lint/suspicious/noExplicitAny: a test reads JSON as it would from fetch, without a type for each route
type Json = any;

function describeUser(user: User): { caller: Caller; claims: Record<string, unknown> } {
  const {
    id,
    name = id,
    picture,
    roles = [],
    claims,
  } = typeof user === 'string' ? ({ id: user } as Exclude<User, string>) : user;
  return { caller: { id, name, picture, roles }, claims: { sub: id, name, picture, roles, ...claims } };
}

/** The real engine on this thread, on a database in memory and a clock that stands still until `advance`. */
export class TestHubbub {
  readonly #world: World;
  readonly #release: () => Promise<void>;
  readonly #settleTimeoutMs: number;
  /** By channel and version, since the database keeps only the latest. */
  readonly #frames = new Map<string, Map<number, string>>();
  #config: Config;
  #now: number;
  #running: (Engine & { settler: Settler }) | undefined;
  #closed: Promise<void> | undefined;

  /** Use `startHubbub`. */
  constructor(config: Config, options: TestOptions, database: { db: Database; release(): Promise<void> }) {
    const clock = () => this.#now;
    this.#config = config;
    this.#now = Number(options.now ?? Date.now());
    this.#release = database.release;
    this.#settleTimeoutMs = options.settleTimeoutMs ?? 30_000;
    this.#world = {
      db: database.db,
      clock,
      stubs: new Stubs(clock, options.effects === 'real'),
      topics: new MemoryTopics(),
      secret: randomBytes(32).toString('hex'),
      logLevel: options.logLevel ?? 'error',
      onFrames: (frames) => this.#keep(frames, true),
    };
  }

  /** Milliseconds since 1970. */
  get now(): number {
    return this.#now;
  }

  /** Waits until nothing is left to do at the present time. Every write does this by itself. */
  async settle(): Promise<void> {
    await this.#engine.settler.settle();
  }

  /** Moves the clock, stopping at each timer, retry and timeout. After `crash`, it only moves the clock: an outage. */
  async advance(durationMs: number): Promise<void> {
    if (!Number.isSafeInteger(durationMs) || durationMs < 0) {
      throw new RangeError(`The clock cannot advance by ${durationMs}. Use whole milliseconds from 0 up.`);
    }
    const target = this.#now + durationMs;
    if (!this.#running) this.#now = target;
    else await this.settle();
    while (this.#now < target) {
      this.#now = Math.min(target, await findNextDue(this.#engine, this.#world));
      this.#world.stubs.timeOutOverdue();
      await this.settle();
    }
  }

  /** Delivers a message, past `allow` and the checks, and settles. A message that is held back is `pending`. */
  async send<Messages extends Schemas, Name extends keyof Messages & string>(
    actor: Recipient<Messages>,
    key: string,
    message: Name,
    payload: NoInfer<Static<Messages[Name]>>,
    options?: SendOptions,
  ): Promise<Outcome> {
    return (await this.accept(actor, key, message, payload, options)).outcome();
  }

  /** As `send`, but returns as soon as the event is in the log, where a client would get its 202. */
  async accept<Messages extends Schemas, Name extends keyof Messages & string>(
    actor: Recipient<Messages>,
    key: string,
    message: Name,
    payload: NoInfer<Static<Messages[Name]>>,
    { as, rules }: SendOptions = {},
  ): Promise<Accepted> {
    const { app, appender } = this.#engine;
    const type = actor as unknown as ActorType;
    if (!app.actors.has(type.name)) throw new Error(`No feature of the config lists the actor "${type.name}".`);
    const badKey = keyProblem(key);
    if (badKey) throw new Error(`The key ${badKey}.`);
    const event = { actor: type, key, message, payload };
    const address = { envelopeId: newEnvelopeId(this.#now), partition: partitionOf(key, app.config.partitions) };
    const caller = as === undefined ? undefined : describeUser(as).caller;
    await appender.append(event, address.partition, { id: address.envelopeId, acceptedAt: this.#now, caller, rules });
    return { outcome: () => this.settle().then(() => this.#outcome(address)) };
  }

  /** A request through the real routes, tokens and checks. Any but a GET then settles. */
  async request<Body = Json>(method: Method, path: string, options: RequestOptions = {}): Promise<TestResponse<Body>> {
    const { as, body, settle = method !== 'GET' } = options;
    const { statusCode, headers, payload } = await this.#engine.server.inject({
      method,
      url: path,
      payload: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
      headers: {
        ...(as !== undefined && { authorization: `Bearer ${this.token(as)}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...options.headers,
      },
    });
    const isJson = payload !== '' && String(headers['content-type']).includes('json');
    const response: TestResponse<Body> = { status: statusCode, headers, body: isJson ? JSON.parse(payload) : payload };
    if (settle) await this.settle();
    const address = locateEvent(headers.location?.replace('/v1/events/', '') ?? '');
    if (address) response.outcome = settle ? await this.#outcome(address) : { status: 'pending' };
    return response;
  }

  get<Body = Json>(path: string, options?: RequestOptions): Promise<TestResponse<Body>> {
    return this.request('GET', path, options);
  }

  post<Body = Json>(path: string, body: unknown, options?: RequestOptions): Promise<TestResponse<Body>> {
    return this.request('POST', path, { ...options, body });
  }

  /** Valid for an hour of the test's clock. */
  token(user: User): string {
    const { caller, claims } = describeUser(user);
    return signToken(this.#world.secret, { ...claims, sub: caller.id }, 3600, this.#now);
  }

  /** Undefined for an actor that has stored nothing. */
  async state<State>(actor: { state: Source<State> }, key: string): Promise<State | undefined> {
    return (await readSource(this.#world.db, actor.state, [{ actorKey: key }]))[0];
  }

  async entry<Value>(collection: Source<Value>, actorKey: string, key: string): Promise<Value | undefined> {
    return (await readSource(this.#world.db, collection, [{ actorKey, key }]))[0];
  }

  /** One actor's whole collection. */
  async entries<Value>(collection: Source<Value>, actorKey: string): Promise<Record<string, Value>> {
    const rows = await listEntries(this.#world.db, [actorName(collection.actorType, actorKey)], collection);
    return Object.fromEntries(rows.map(({ entry, value }) => [splitName(entry)[1], collection.read(value)]));
  }

  /** Unqualified names are the tables of projections and migrations. */
  sql<Result = Row>(text: string, params?: readonly unknown[]): Promise<Result[]> {
    return this.#world.db.query(text, params);
  }

  /** Every event on the channel so far, in order, as a socket would get them. */
  async published(channel: string): Promise<ChannelEvent[]> {
    // A crash can come between a commit and its announcement.
    this.#keep(await loadHistory(this.#world.db, channel));
    const frames = [...(this.#frames.get(channel) ?? [])].sort(([one], [other]) => one - other);
    return frames.flatMap(([, events]) => JSON.parse(events));
  }

  /** Adds records to a consumer's topic, and settles. After `crash`, they wait there: a backlog. */
  async feed(
    { name, topic }: Pick<Consumer, 'name' | 'topic'>,
    records: FedRecord | readonly FedRecord[],
  ): Promise<void> {
    if (this.#running && !this.#running.app.consumers.has(name)) {
      throw new Error(`No feature of the config lists the consumer "${name}".`);
    }
    for (const record of [records].flat()) this.#world.topics.add(topic, record, this.#now);
    if (this.#running) await this.settle();
  }

  /** Every record of a sink's topic so far, in order. After a crash some may be there twice, as in Kafka. */
  async sunk(name: string): Promise<CloudEvent[]> {
    const sink = this.#config.sinks?.find((other) => other.name === name);
    if (!sink) throw new Error(`The config has no sink "${name}".`);
    return this.#world.topics.records(sink.topic).map(({ value }) => JSON.parse(String(value)));
  }

  /** Makes a consumer's or a sink's topic unreachable. Gives the function that brings it back and settles. */
  cutOff(topic: string): () => Promise<void> {
    this.#world.topics.down.add(topic);
    return async () => {
      this.#world.topics.down.delete(topic);
      await this.settle();
    };
  }

  /** Asks the channel's rule. */
  async maySubscribe(channel: string, { as }: { as?: User } = {}): Promise<boolean> {
    const { app, services: node } = this.#engine;
    const kind = channelKind(channel);
    const user = as === undefined ? { caller: undefined, claims: {} } : describeUser(as);
    return (await app.channels.get(kind)?.allow({ ...user, node, key: channel.slice(kind.length + 1) })) === true;
  }

  deadLetters(): Promise<DeadLetter[]> {
    return loadAllDeadLetters(this.#world.db);
  }

  /** In Prometheus's text format. They start from zero at each restart. */
  metrics(): Promise<string> {
    return this.#engine.metrics.registry.metrics();
  }

  /**
   * Replaces an effect, given as its value or as `actor.effect`, until it is stubbed again. An answer that throws is a
   * failed attempt. Without an answer, each call waits until the test ends it through `calls`, or it times out.
   */
  stub<Input = Json, Result = unknown>(
    effect: Effect<Input, Result> | string,
    answer?: NoInfer<Answer<Input, Result>>,
  ): Stub<Input, Result> {
    const stub = this.#world.stubs.stub(this.#known(effect as AnyEffect), answer as Answer<unknown, unknown>);
    return stub as Stub<Input, Result>;
  }

  /** As `stub`, for a webhook of the config. A call's input is the body, as JSON text. */
  stubWebhook(name: string, answer?: Answer<string, void>): Stub<string, void> {
    return this.stub(`webhook/${name}`, answer);
  }

  /** Lets an effect, `actor.effect` or `webhook/name` run its own code, with its timeout in real time. */
  runForReal<Input, Result>(effect: Effect<Input, Result> | string): void {
    this.#world.stubs.runForReal(this.#known(effect as AnyEffect));
  }

  /** As kill -9: what has not committed is lost, and calls in flight will be made again. */
  async crash(): Promise<void> {
    const engine = this.#engine;
    this.#running = undefined;
    await engine.crash();
  }

  /** Starts again on the same data, after a crash if it was running, and settles. A new config is a new release. */
  async restart(config: Config = this.#config): Promise<void> {
    if (this.#closed) throw new Error('This Hubbub is closed. Start another.');
    const app = await appFrom(config);
    if (this.#running) await this.crash();
    const engine = await startEngine(app, this.#world);
    this.#config = config;
    this.#running = { ...engine, settler: new Settler(engine, this.#world, this.#settleTimeoutMs) };
    await this.settle();
  }

  /** Discards the data, and lets the process exit. */
  close(): Promise<void> {
    this.#closed ??= (this.#running ? this.crash() : Promise.resolve()).then(this.#release);
    return this.#closed;
  }

  get #engine() {
    if (this.#running) return this.#running;
    throw new Error(this.#closed ? 'This Hubbub is closed. Start another.' : 'Hubbub has crashed. Call restart().');
  }

  #known(effect: AnyEffect | string): AnyEffect | string {
    const names = this.#running && [...this.#running.effects.keys()];
    if (typeof effect !== 'string' || !names || names.includes(effect)) return effect;
    throw new Error(`No effect is named "${effect}". There are: ${names.join(', ') || 'none'}.`);
  }

  async #outcome(address: EventAddress): Promise<Outcome> {
    const [{ traceId: _, ...outcome } = { status: 'pending' as const }] = await loadOutcomes(this.#world.db, [address]);
    return outcome;
  }

  #keep(frames: Frame[], isPushed = false): void {
    for (const { channel, version, events } of frames) {
      // What was pushed may say more than what history keeps.
      const known = getOrCreate(this.#frames, channel, () => new Map());
      if (isPushed || !known.has(version)) known.set(version, events);
    }
  }
}
