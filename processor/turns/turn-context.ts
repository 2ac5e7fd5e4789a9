import type { ActorContext, Entries, ScanOptions, Schedule } from '../../api/actor-context.ts';
import type { ActorType } from '../../api/actor-type.ts';
import type { RunnableActor } from '../../api/define-actor.ts';
import type { SchemaCheck } from '../../platform/schema.ts';
import type { Labels, Metric } from '../../platform/telemetry/measurements.ts';
import { encode } from '../../protocol/codec.ts';
import { type Caller, ENVELOPE_VERSION } from '../../protocol/envelope.ts';
import { childEnvelopeId } from '../../protocol/ids.ts';
import { copyPlain } from '../../protocol/plain-data.ts';
import type { ChannelEvent } from '../../store/channels.ts';
import type { Delivery, Item } from '../../store/delivery.ts';
import type { Source } from '../../store/entries.ts';
import { entryName, STATE, splitName } from '../../store/entries.ts';
import type { SinkPayload } from '../../store/sink-events.ts';
import { AFTER_CONSUMERS, EXPIRE_TIMER } from '../../store/timers.ts';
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
import { TurnGuard } from './turn-guard.ts';

const LATEST_DUE_AT = 2 ** 47;
const NO_RULES = Object.freeze({});
const UNREAD = Symbol('unread');
/** Not an Error, as a rejection needs no stack. */
const REJECTED = Symbol('The message was rejected. Let this pass through the handler.');

const readCell = (source: Source, { version, value }: Cell) => source.upgrade(version, copyPlain(value));
const wants = ({ kinds }: { kinds: string[] }, event: ChannelEvent) =>
  kinds.includes(event?.kind) || kinds.includes('*');

/** The context of one handler call. All that it is given passes its guard. */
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
  readonly #guard: TurnGuard;
  readonly #traceparent: string | undefined;
  #state: unknown = UNREAD;
  #childCount = 0;
  #needsToExist = false;
  #isDestroyed = false;

  constructor(actor: RunnableActor, item: Item, draft: Draft, around: Surroundings, traceparent: string | undefined) {
    this.#actor = actor;
    this.#item = item;
    this.#draft = draft;
    this.#around = around;
    this.#guard = new TurnGuard(actor, around.load);
    this.#traceparent = traceparent;
    TurnContext.#latest = this;
  }

  get entries(): Record<string, Entries<unknown>> {
    this.#guard.checkOpen();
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
    throw this.#guard.mistake(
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
      this.#state = stored
        ? readCell(this.#actor.state, stored)
        : this.#guard.copy('state', this.#actor.initialState());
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
    this.#guard.count();
    this.result = this.#guard.copy('the result', result);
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

  emit(channel: string, event: ChannelEvent, userId?: string | null): void {
    const { webhooks, sinks } = this.#around;
    if (!webhooks.some((webhook) => wants(webhook, event)) && !sinks.some((sink) => wants(sink, event))) return;
    this.#checkEvent(channel, event);
    if (userId !== undefined && userId !== null) this.#guard.checkKey("a user's id", userId);
    this.#tell(channel, event, userId);
  }

  send(recipient: object, key: string, message: string, payload: unknown, options?: { answer: string }): void {
    this.#guard.checkKey('an actor key', key);
    const actor = this.#around.actors.get((recipient as ActorType).name);
    if (!actor) {
      throw this.#guard.mistake(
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
    this.#guard.checkTimerName(name);
    const dueAtMs = Math.max(0, Math.ceil(dueAt));
    if (!(dueAtMs < LATEST_DUE_AT))
      throw this.#guard.mistake(`a timer is due at ${dueAt}`, 'Use context.now + a delay.');
    // A timer starts no trace and continues none, or a repeating one would make an endless trace.
    const delivery = { ...this.#message('timer', this.#actor, this.key, message, payload), traceparent: undefined };
    this.#needsToExist = true;
    const storedDueAt = options?.waitsForConsumers ? AFTER_CONSUMERS + dueAtMs : dueAtMs;
    setTimer(this.#draft, this.#item, name, storedDueAt, { ...delivery, acceptedAt: dueAtMs });
  }

  cancelTimer(name: string): void {
    this.#guard.checkTimerName(name);
    cancelTimer(this.#draft, name);
  }

  repeat(name: string, schedule: Schedule, message: string, payload: unknown): void {
    this.#guard.checkTimerName(name);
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
    this.#guard.checkTimerName(name);
    cancelRepeat(this.#draft, name);
  }

  start(effect: string, input: unknown, options?: { hold?: boolean }): void {
    this.#guard.count();
    if (!this.#actor.effects.has(effect))
      throw this.#guard.mistake(`it starts "${effect}"`, 'Declare it under "effects".');
    const delivery = this.#child(
      'effect',
      this.#actor,
      this.key,
      effect,
      this.#guard.copy("the effect's input", input),
    );
    delivery.id = this.newId();
    if (options?.hold) changeControl(this.#draft, ({ holds }) => ({ holds: [...holds, delivery.id] }));
    this.#draft.intend((plan) => plan.startEffect(this.#item.partition, delivery));
  }

  release(): void {
    this.#guard.count();
    release(this.#draft, this.#item);
  }

  destroy(): void {
    this.#isDestroyed = true;
  }

  measure(metric: Metric, labels: Labels = {}, value = 1): void {
    this.#guard.count();
    const isValid =
      Number.isFinite(value) && value >= 0 && Object.keys(labels).every((name) => metric.labels.includes(name));
    if (!isValid)
      throw this.#guard.mistake(`it measures ${metric.name} wrongly`, 'Use its own labels and a value from 0 up.');
    const measured = this.#guard.copy('a label', labels);
    this.#draft.intend((plan) => plan.measurements.measure(metric.name, measured, value));
  }

  /** Called when the handler has returned. An actor that has stored nothing leaves no row behind. */
  save(): void {
    const { version, expireAfterMs, messages, valueChecks } = this.#actor;
    const { kind, message } = this.#item.delivery;
    const wrong = kind !== 'result' && kind !== 'answer' && messages.get(message)?.checkResult?.(this.result);
    if (wrong)
      throw this.#guard.mistake(
        `the result${wrong.path} of "${message}" ${wrong.problem}`,
        'Reply as its "result" says.',
      );
    if (this.#isDestroyed) return destroy(this.#draft, this.#item);
    const stored = this.#draft.read(STATE);
    const mustWrite = this.#needsToExist && stored?.version !== version;
    if (mustWrite || this.#state !== UNREAD) {
      const cell = this.#guard.toCell('state', this.state);
      // A stored state of this version that has not changed is left out at the commit.
      const isSame = () =>
        encode(cell.value).equals(encode(stored ? readCell(this.#actor.state, stored) : this.#actor.initialState()));
      const fault = valueChecks.get(STATE)?.(cell.value);
      // A state that was stored before its schema was tightened can still be read.
      if (fault && !isSame()) throw this.#guard.mistake(`state${fault.path} ${fault.problem}`, 'Match stateSchema.');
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
    this.#guard.close();
  }

  static #open(source: Source, check: SchemaCheck | undefined): Entries<unknown> {
    const what = `an entry of ${source.collection}`;
    const nameOf = (key: string) => {
      TurnContext.#latest.#guard.checkKey('an entry key', key);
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
        if (value === undefined)
          throw context.#guard.mistake(`it sets an entry to undefined`, 'Use delete, or store null.');
        const cell = context.#guard.toCell(what, value);
        const fault = check?.(cell.value);
        if (fault)
          throw context.#guard.mistake(`${what}${fault.path} ${fault.problem}`, "Match the collection's schema.");
        context.#draft.write(nameOf(key), cell);
        context.#needsToExist = true;
      },
      delete: (key) => TurnContext.#latest.#draft.write(nameOf(key), null),
      scan: (options) => TurnContext.#latest.#scan(source, options ?? {}),
    };
  }

  #scan(source: Source, options: ScanOptions): { key: string; value: unknown }[] {
    this.#guard.count();
    this.#draft.scans ??= new Scans(this.#draft);
    const slots = this.#draft.scans.run(readScan(source, options, this.#guard.scanBytesLeft));
    return slots.map(({ entry, current }) => {
      this.#guard.countScanned(current as Cell);
      return { key: splitName(entry)[1], value: readCell(source, current as Cell) };
    });
  }

  #askForAnswer(send: Delivery, name: string): void {
    const { name: actor, version, answers } = this.#actor;
    const answer = answers.get(name);
    if (!answer) throw this.#guard.mistake(`a send asks for the answer "${name}"`, 'Declare it under "answers".');
    const fault = answer.check(send.payload);
    if (fault)
      throw this.#guard.mistake(`payload${fault.path} for the answer "${name}" ${fault.problem}`, 'Match its schema.');
    send.answerTo = { actor, key: this.key, version, name, handlesFailure: answer.failed !== undefined };
    awaitAnswerTo(this.#draft, send);
    this.#needsToExist = true;
  }

  #checkEvent(channel: string, event: ChannelEvent): void {
    this.#guard.checkKey('a channel', channel);
    this.#guard.checkKey("an event's kind", event?.kind);
    this.#guard.check('the event', event);
  }

  #tell(channel: string, event: ChannelEvent, userId?: string | null): void {
    const copyFor = (kind: 'webhook' | 'sink', name: string, payload: unknown): Delivery => {
      const child = this.#child(kind, this.#actor, this.key, name, payload);
      // Numbered apart, so that adding a receiver changes no other id.
      const id = childEnvelopeId(child.id, `${this.#draft.actor}/${this.#guard.operationCount}/${name}`);
      return { ...child, id, causedBy: userId === null ? undefined : (userId ?? child.causedBy) };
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
    if (!type)
      throw this.#guard.mistake(`"${actor.name}" takes no message "${message}"`, 'Declare it under "messages".');
    const copy = this.#guard.copy('the payload', payload);
    const fault = type.check(copy);
    if (fault) throw this.#guard.mistake(`payload${fault.path} of "${message}" ${fault.problem}`, 'Match its schema.');
    return { ...this.#child(kind, actor, key, message, copy), id: this.newId() };
  }

  #child(kind: Delivery['kind'], actor: ActorType, key: string, message: string, payload: unknown): Delivery {
    const { id, caller, causedBy: earlier } = this.#item.delivery;
    const causedBy = kind === 'timer' || kind === 'expire' ? undefined : (caller?.id ?? earlier);
    const stamp = { acceptedAt: this.now, actorVersion: actor.version, traceparent: this.#traceparent };
    return { v: ENVELOPE_VERSION, kind, id, actor: actor.name, key, message, payload, causedBy, ...stamp };
  }
}
