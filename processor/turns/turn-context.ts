import type { ActorContext, Entries, ScanOptions, Schedule } from '../../api/actor-context.ts';
import type { ActorType } from '../../api/actor-type.ts';
import { remedyFor } from '../../api/check-definition.ts';
import type { RunnableActor } from '../../api/define-actor.ts';
import { DefinitionError } from '../../platform/errors.ts';
import type { SchemaCheck } from '../../platform/schema.ts';
import type { Labels, Metric } from '../../platform/telemetry/measurements.ts';
import { encode } from '../../protocol/codec.ts';
import { type Caller, ENVELOPE_VERSION } from '../../protocol/envelope.ts';
import { childEnvelopeId } from '../../protocol/ids.ts';
import { copyPlain, findFault, keyProblem, leastSizeOf } from '../../protocol/plain-data.ts';
import type { ChannelEvent } from '../../store/channels.ts';
import type { Delivery, Item } from '../../store/delivery.ts';
import type { Source } from '../../store/entries.ts';
import { entryName, packEntry, STATE, splitName } from '../../store/entries.ts';
import type { SinkPayload } from '../../store/sink-events.ts';
import { AFTER_CONSUMERS, EXPIRE_TIMER } from '../../store/timers.ts';
import { MAX_BATCH_WEIGHT } from '../commits/batch-budget.ts';
import type { Cell } from '../commits/entry-cache.ts';
import { webhookBody } from '../effects/webhooks.ts';
import { awaitAnswerTo } from './answers.ts';
import { changeControl } from './control.ts';
import type { Draft } from './draft.ts';
import { cancelTimer, destroy, release, setTimer } from './lifecycle.ts';
import { cancelRepeat, startRepeat } from './repeats.ts';
import { readScan } from './scan-options.ts';
import { Scans } from './scans.ts';
import type { Surroundings } from './surroundings.ts';

const MAX_VALUE_BYTES = 256 * 1024;
/** Below this estimate a value is sure to fit. */
const SMALL_VALUE_BYTES = MAX_VALUE_BYTES / 16;
const MAX_OPERATIONS = 10_000;
const OPERATION_WEIGHT = 300;
const MAX_TURN_BYTES = MAX_BATCH_WEIGHT / 8;
const LATEST_DUE_AT = 2 ** 47;
const NO_RULES = Object.freeze({});
const UNREAD = Symbol('unread');
/** Not an Error, as a rejection needs no stack. */
const REJECTED = Symbol('The message was rejected. Let this pass through the handler.');

const readCell = (source: Source, { version, value }: Cell) => source.upgrade(version, copyPlain(value));
const wants = ({ kinds }: { kinds: string[] }, event: ChannelEvent) =>
  kinds.includes(event?.kind) || kinds.includes('*');

/** The context of one handler call. It checks all that it is given, so that nothing can poison the batch. */
export class TurnContext implements ActorContext {
  /** Handlers run one at a time, so all turns of an actor type share its collections, which act for this one. */
  static #latest: TurnContext;
  static readonly #collections = new WeakMap<RunnableActor, Record<string, Entries<unknown>>>();
  result: unknown;
  rejection: { code: string; message: string } | undefined;
  readonly #actor: RunnableActor;
  readonly #item: Item;
  readonly #draft: Draft;
  readonly #around: Surroundings;
  readonly #traceparent: string | undefined;
  #state: unknown = UNREAD;
  #childCount = 0;
  #operationCount = 0;
  #producedBytes = 0;
  #scannedBytes = 0;
  #needsToExist = false;
  #isDestroyed = false;
  #isClosed = false;

  constructor(actor: RunnableActor, item: Item, draft: Draft, around: Surroundings, traceparent: string | undefined) {
    this.#actor = actor;
    this.#item = item;
    this.#draft = draft;
    this.#around = around;
    this.#traceparent = traceparent;
    TurnContext.#latest = this;
  }

  get entries(): Record<string, Entries<unknown>> {
    this.#checkOpen();
    let entries = TurnContext.#collections.get(this.#actor);
    if (!entries) {
      const sources = Object.entries(this.#actor.collections);
      entries = Object.fromEntries(
        sources.map(([name, source]) => [name, TurnContext.#open(source, this.#actor.valueChecks.get(name))]),
      );
      TurnContext.#collections.set(this.#actor, entries);
    }
    return entries;
  }

  get key(): string {
    return this.#item.delivery.key;
  }

  get now(): number {
    return this.#around.now;
  }

  get acceptedAt(): number {
    return this.#item.delivery.acceptedAt;
  }

  get caller(): Caller {
    const { caller, kind } = this.#item.delivery;
    if (caller) return caller;
    // Only an event has an outcome that would tell anyone of a rejection.
    if (kind === 'event') this.reject('caller_required', 'This message needs a caller.');
    throw this.#mistake(
      `it reads the caller of a ${kind}, which has none`,
      'Put the user in the payload or the state.',
    );
  }

  get hasCaller(): boolean {
    return this.#item.delivery.caller !== undefined;
  }

  get rules(): Record<string, unknown> {
    return this.#item.delivery.rules ?? NO_RULES;
  }

  get state(): unknown {
    if (this.#state === UNREAD) {
      const stored = this.#draft.read(STATE);
      this.#state = stored ? readCell(this.#actor.state, stored) : this.#copy('state', this.#actor.initialState());
    }
    return this.#state;
  }

  set state(state: unknown) {
    this.#state = state;
  }

  newId(): string {
    return childEnvelopeId(this.#item.delivery.id, `${this.#draft.actor}/${this.#childCount++}`);
  }

  reply(result: unknown): void {
    this.#count();
    this.result = this.#copy('the result', result);
  }

  reject(code: string, message: string): never {
    this.rejection ??= { code: String(code), message: String(message) };
    throw REJECTED;
  }

  publish(channel: string, event: ChannelEvent): void {
    this.#checkEvent(channel, event);
    const json = JSON.stringify(event);
    this.#draft.intend((plan) => plan.publish(channel, json, this.#traceparent));
    this.#tell(channel, event);
  }

  emit(channel: string, event: ChannelEvent, userId?: string): void {
    const { webhooks, sinks } = this.#around;
    if (!webhooks.some((webhook) => wants(webhook, event)) && !sinks.some((sink) => wants(sink, event))) return;
    this.#checkEvent(channel, event);
    if (userId !== undefined) this.#checkKey("a user's id", userId);
    this.#tell(channel, event, userId);
  }

  send(recipient: object, key: string, message: string, payload: unknown, options?: { answer: string }): void {
    this.#checkKey('an actor key', key);
    const actor = this.#around.actors.get((recipient as ActorType).name);
    if (!actor) {
      throw this.#mistake(
        `it sends to "${(recipient as ActorType).name}"`,
        'List that actor in a feature of the config.',
      );
    }
    const delivery = this.#message('send', actor, key, message, payload);
    if (options) this.#askForAnswer(delivery, options.answer);
    this.#draft.intend((plan) => plan.mail.push(delivery));
  }

  setTimer(
    name: string,
    dueAt: number,
    message: string,
    payload: unknown,
    options?: { waitsForConsumers?: boolean },
  ): void {
    this.#checkTimerName(name);
    const dueAtMs = Math.max(0, Math.ceil(dueAt));
    if (!(dueAtMs < LATEST_DUE_AT)) throw this.#mistake(`a timer is due at ${dueAt}`, 'Use context.now + a delay.');
    // A timer starts no trace and continues none, or a repeating one would make an endless trace.
    const delivery = { ...this.#message('timer', this.#actor, this.key, message, payload), traceparent: undefined };
    this.#needsToExist = true;
    const storedDueAt = options?.waitsForConsumers ? AFTER_CONSUMERS + dueAtMs : dueAtMs;
    setTimer(this.#draft, this.#item, name, storedDueAt, { ...delivery, acceptedAt: dueAtMs });
  }

  cancelTimer(name: string): void {
    this.#checkTimerName(name);
    cancelTimer(this.#draft, name);
  }

  repeat(name: string, schedule: Schedule, message: string, payload: unknown): void {
    this.#checkTimerName(name);
    startRepeat(
      this.#draft,
      this.#item,
      name,
      schedule,
      this.#message('timer', this.#actor, this.key, message, payload),
    );
    this.#needsToExist = true;
  }

  cancelRepeat(name: string): void {
    this.#checkTimerName(name);
    cancelRepeat(this.#draft, name);
  }

  start(effect: string, input: unknown, options?: { hold?: boolean }): void {
    this.#count();
    if (!this.#actor.effects.has(effect)) throw this.#mistake(`it starts "${effect}"`, 'Declare it under "effects".');
    const delivery = this.#child('effect', this.#actor, this.key, effect, this.#copy("the effect's input", input));
    delivery.id = this.newId();
    if (options?.hold) changeControl(this.#draft, ({ holds }) => ({ holds: [...holds, delivery.id] }));
    this.#draft.intend((plan) => plan.startEffect(this.#item.partition, delivery));
  }

  release(): void {
    this.#count();
    release(this.#draft, this.#item);
  }

  destroy(): void {
    this.#isDestroyed = true;
  }

  measure(metric: Metric, labels: Labels = {}, value = 1): void {
    this.#count();
    const isValid =
      Number.isFinite(value) && value >= 0 && Object.keys(labels).every((name) => metric.labels.includes(name));
    if (!isValid)
      throw this.#mistake(`it measures ${metric.name} wrongly`, 'Use its own labels and a value from 0 up.');
    const measured = this.#copy('a label', labels);
    this.#draft.intend((plan) => plan.measurements.measure(metric.name, measured, value));
  }

  /** Called when the handler has returned. An actor that has stored nothing leaves no row behind. */
  save(): void {
    const { version, expireAfterMs, messages, valueChecks } = this.#actor;
    const { kind, message } = this.#item.delivery;
    const wrong = kind !== 'result' && kind !== 'answer' && messages.get(message)?.checkResult?.(this.result);
    if (wrong)
      throw this.#mistake(`the result${wrong.path} of "${message}" ${wrong.problem}`, 'Reply as its "result" says.');
    if (this.#isDestroyed) return destroy(this.#draft, this.#item);
    const stored = this.#draft.read(STATE);
    const mustWrite = this.#needsToExist && stored?.version !== version;
    if (mustWrite || this.#state !== UNREAD) {
      const cell = this.#toCell('state', this.state);
      // A stored state of this version that has not changed is left out at the commit.
      const isSame = () =>
        encode(cell.value).equals(encode(stored ? readCell(this.#actor.state, stored) : this.#actor.initialState()));
      const fault = valueChecks.get(STATE)?.(cell.value);
      // A state that was stored before its schema was tightened can still be read.
      if (fault && !isSame()) throw this.#mistake(`state${fault.path} ${fault.problem}`, 'Match stateSchema.');
      if (mustWrite || stored?.version === version || !isSame()) this.#draft.write(STATE, cell);
    }
    if (expireAfterMs && this.#draft.read(STATE)) {
      const delivery = this.#child('expire', this.#actor, this.key, EXPIRE_TIMER, null);
      setTimer(this.#draft, this.#item, EXPIRE_TIMER, this.now + expireAfterMs, {
        ...delivery,
        traceparent: undefined,
      });
    }
  }

  close(): void {
    this.#isClosed = true;
  }

  static #open(source: Source, check: SchemaCheck | undefined): Entries<unknown> {
    const what = `an entry of ${source.collection}`;
    const nameOf = (key: string) => {
      TurnContext.#latest.#checkKey('an entry key', key);
      return entryName(source.collection, key);
    };
    const read = (key: string) => TurnContext.#latest.#draft.read(nameOf(key));
    return {
      get(key) {
        const cell = read(key);
        return cell ? readCell(source, cell) : undefined;
      },
      has: (key) => read(key) !== null,
      set(key, value) {
        const context = TurnContext.#latest;
        if (value === undefined) throw context.#mistake(`it sets an entry to undefined`, 'Use delete, or store null.');
        const cell = context.#toCell(what, value);
        const fault = check?.(cell.value);
        if (fault) throw context.#mistake(`${what}${fault.path} ${fault.problem}`, "Match the collection's schema.");
        context.#draft.write(nameOf(key), cell);
        context.#needsToExist = true;
      },
      delete: (key) => TurnContext.#latest.#draft.write(nameOf(key), null),
      scan: (options) => TurnContext.#latest.#scan(source, options ?? {}),
    };
  }

  #scan(source: Source, options: ScanOptions): { key: string; value: unknown }[] {
    this.#count();
    this.#draft.scans ??= new Scans(this.#draft);
    const slots = this.#draft.scans.run(readScan(source, options, MAX_TURN_BYTES - this.#scannedBytes));
    return slots.map(({ entry, current }) => {
      this.#count();
      this.#scannedBytes += (current as Cell).size;
      if (this.#scannedBytes > MAX_TURN_BYTES)
        throw this.#mistake(
          `one turn scanned over ${MAX_TURN_BYTES} bytes`,
          'Lower the limit, and go on in a message to itself.',
        );
      return { key: splitName(entry)[1], value: readCell(source, current as Cell) };
    });
  }

  #askForAnswer(send: Delivery, name: string): void {
    const { name: actor, version, answers } = this.#actor;
    const answer = answers.get(name);
    if (!answer) throw this.#mistake(`a send asks for the answer "${name}"`, 'Declare it under "answers".');
    const fault = answer.check(send.payload);
    if (fault)
      throw this.#mistake(`payload${fault.path} for the answer "${name}" ${fault.problem}`, 'Match its schema.');
    send.answerTo = { actor, key: this.key, version, name, handlesFailure: answer.failed !== undefined };
    awaitAnswerTo(this.#draft, send);
    this.#needsToExist = true;
  }

  #checkEvent(channel: string, event: ChannelEvent): void {
    this.#checkKey('a channel', channel);
    this.#checkKey("an event's kind", event?.kind);
    this.#check('the event', event);
  }

  #tell(channel: string, event: ChannelEvent, userId?: string): void {
    const copyFor = (kind: 'webhook' | 'sink', name: string, payload: unknown): Delivery => {
      const child = this.#child(kind, this.#actor, this.key, name, payload);
      // Numbered apart, so that adding a receiver changes no other id.
      const id = childEnvelopeId(child.id, `${this.#draft.actor}/${this.#operationCount}/${name}`);
      return { ...child, id, causedBy: userId ?? child.causedBy };
    };
    for (const webhook of this.#around.webhooks) {
      if (!wants(webhook, event)) continue;
      const delivery = copyFor('webhook', webhook.name, webhookBody(channel, event, this.now));
      this.#draft.intend((plan) => plan.startEffect(this.#item.partition, delivery));
    }
    for (const sink of this.#around.sinks) {
      if (!wants(sink, event)) continue;
      const payload: SinkPayload = { channel, kind: event.kind, json: JSON.stringify(event) };
      const delivery = copyFor('sink', sink.name, payload);
      this.#draft.intend((plan) => plan.sinkEvents.push(delivery));
    }
  }

  #message(kind: 'send' | 'timer', actor: ActorType, key: string, message: string, payload: unknown): Delivery {
    const type = actor.messages.get(message);
    if (!type) throw this.#mistake(`"${actor.name}" takes no message "${message}"`, 'Declare it under "messages".');
    const copy = this.#copy('the payload', payload);
    const fault = type.check(copy);
    if (fault) throw this.#mistake(`payload${fault.path} of "${message}" ${fault.problem}`, 'Match its schema.');
    return { ...this.#child(kind, actor, key, message, copy), id: this.newId() };
  }

  #child(kind: Delivery['kind'], actor: ActorType, key: string, message: string, payload: unknown): Delivery {
    const { id, caller, causedBy: earlier } = this.#item.delivery;
    const causedBy = kind === 'timer' || kind === 'expire' ? undefined : (caller?.id ?? earlier);
    const stamp = { acceptedAt: this.now, actorVersion: actor.version, traceparent: this.#traceparent };
    return { v: ENVELOPE_VERSION, kind, id, actor: actor.name, key, message, payload, causedBy, ...stamp };
  }

  /** Gives its size. */
  #check(what: string, value: unknown): number {
    const fault = findFault(value);
    if (fault) throw this.#mistake(`${what}${fault.path} ${fault.problem}`, remedyFor(fault));
    let size = leastSizeOf(value);
    if (size > SMALL_VALUE_BYTES) size = packEntry(this.#actor.version, value).length;
    this.#producedBytes += size;
    this.#around.load.weight += size;
    if (this.#producedBytes > MAX_TURN_BYTES)
      throw this.#mistake(`one turn produced over ${MAX_TURN_BYTES} bytes`, 'Go on in a message to itself.');
    if (size <= MAX_VALUE_BYTES) return size;
    throw this.#mistake(`${what} is over ${MAX_VALUE_BYTES} bytes`, 'Spread it over the entries of a collection.');
  }

  // The handler may go on to change what it passed.
  #copy<Value>(what: string, value: Value): Value {
    this.#check(what, value);
    return copyPlain(value);
  }

  #toCell(what: string, value: unknown): Cell {
    const size = this.#check(what, value);
    return { version: this.#actor.version, value: copyPlain(value) ?? null, size };
  }

  #checkTimerName(name: string): void {
    this.#checkKey("a timer's name", name);
    if (name.startsWith('$'))
      throw this.#mistake(`a timer is named "${name}"`, 'Names that start with $ are reserved.');
  }

  #checkKey(what: string, key: string): void {
    this.#count();
    const problem = keyProblem(key);
    if (problem) throw this.#mistake(`${what} ${problem}`, "Limit it in the message's schema.");
  }

  #checkOpen(): void {
    if (this.#isClosed)
      throw this.#mistake('its context was used after the handler returned', 'Use an effect or a timer.');
  }

  #count(): void {
    this.#checkOpen();
    this.#around.load.weight += OPERATION_WEIGHT;
    if (++this.#operationCount <= MAX_OPERATIONS) return;
    throw this.#mistake(`one turn made over ${MAX_OPERATIONS} reads and intents`, 'Go on in a message to itself.');
  }

  #mistake(problem: string, remedy: string): DefinitionError {
    return new DefinitionError(`Actor "${this.#actor.name}"`, problem, remedy);
  }
}
