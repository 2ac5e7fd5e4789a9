import { type ActorContext, DefinitionError, type Senders, type Static, type TSchema } from '../../index.ts';

/** From `start` up to, but without, `end`, in milliseconds since 1970. */
export interface Window<Value> {
  start: number;
  end: number;
  value: Value;
}

/** What `closed` and `late` may do. State and effects are for an actor that they send to. */
export type WindowContext = Pick<
  ActorContext,
  'key' | 'now' | 'acceptedAt' | 'newId' | 'publish' | 'emit' | 'send' | 'measure'
>;

type Span<Value> =
  | {
      sizeMs: number;
      /** How often a window starts. Below `sizeMs` they overlap, or hop. By default they tumble. */
      everyMs?: number;
      gapMs?: never;
      merge?: never;
    }
  | {
      /** A session ends this long after its last event. */
      gapMs: number;
      /** Joins two sessions when an event falls between them. */
      merge(earlier: Value, later: Value): Value;
      sizeMs?: never;
      everyMs?: never;
    };

export type WindowDefinition<Schema extends TSchema, Value> = NoInfer<Span<Value>> & {
  /** The actor's name. Stored windows hang on it and on their size, so take a new name to change that. */
  name: string;
  /** Of the message `add`. */
  schema: Schema;
  /** Who may post `add` to /v1/actors. */
  allow?: Senders;
  /** When the event happened, in milliseconds since 1970. By default, when it was accepted. */
  time?(event: Static<Schema>): number;
  /** How long past its end a window takes events. 0 by default. */
  graceMs?: number;
  initial(): Value;
  add(value: NoInfer<Value>, event: Static<Schema>): NoInfer<Value>;
  closed?(context: WindowContext, window: Window<NoInfer<Value>>): void;
  late?(context: WindowContext, event: Static<Schema>): void;
  /** Keeps closed windows in the collection `closed`. */
  keep?: boolean;
  /** Deletes a key, with what it kept, this long after its last window closed. */
  forgetAfterMs?: number;
  /** As for any actor. An upgrade turns a window's value into that of its version. */
  version?: number;
  upgrades?: Record<number, (old: never) => unknown>;
};

const KEYS =
  'name schema allow time sizeMs everyMs gapMs merge graceMs initial add closed late keep forgetAfterMs version upgrades';
const MAX_OVERLAP = 1000;
const LONGEST_MS = 10 * 366 * 86_400_000;

export function checkWindow(definition: WindowDefinition<TSchema, unknown>): void {
  const ensure = (holds: unknown, problem: string, remedy: string) => {
    if (!holds) throw new DefinitionError(`Window "${definition.name}"`, problem, remedy);
  };
  const { sizeMs, everyMs, gapMs, graceMs, forgetAfterMs, initial, add, merge, time, closed, late } = definition;
  const known = KEYS.split(' ');
  for (const key of Object.keys(definition))
    ensure(known.includes(key), `"${key}" is not an option`, `Use ${known.join(', ')}.`);
  ensure(
    gapMs === undefined ? sizeMs !== undefined : sizeMs === undefined && everyMs === undefined,
    'it is not one kind of window',
    'Give sizeMs to tumble, sizeMs and everyMs to hop, or gapMs for sessions.',
  );
  for (const [option, ms] of Object.entries({ sizeMs, everyMs, gapMs, graceMs, forgetAfterMs })) {
    const least = option === 'graceMs' ? 0 : 1;
    const isValid = ms === undefined || (Number.isInteger(ms) && ms >= least && ms <= LONGEST_MS);
    ensure(isValid, `${option} is ${ms}`, `Use whole milliseconds from ${least} up to ten years.`);
  }
  if (sizeMs && everyMs) {
    const fits = everyMs <= sizeMs && sizeMs <= everyMs * MAX_OVERLAP;
    ensure(fits, `everyMs is ${everyMs}`, `Use from ${Math.ceil(sizeMs / MAX_OVERLAP)} up to sizeMs.`);
  }
  for (const [option, given] of Object.entries({ initial, add, ...(gapMs && { merge }) }))
    ensure(given, `it has no ${option}`, `Add the function ${option}, which gives a window's value.`);
  for (const [option, given] of Object.entries({ initial, add, merge, time, closed, late })) {
    const isPlain = given === undefined || (typeof given === 'function' && given.constructor.name === 'Function');
    ensure(
      isPlain,
      `${option} is not a synchronous function`,
      'Make it one, and send to an actor for any awaited call.',
    );
  }
}
