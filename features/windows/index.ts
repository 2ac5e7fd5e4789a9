// hubbub/windows: tumbling, hopping and session windows on event time, as an actor for each key.

import {
  type Actor,
  type ActorContext,
  collection,
  DefinitionError,
  defineActor,
  defineMetric,
  type Recipient,
  type Source,
  type TSchema,
  Type,
} from '../../index.ts';
import { checkWindow, type Window, type WindowDefinition } from './definition.ts';
import { keyOf, type Placed, type Placing, type Progress, placeInFixed, placeInSession } from './placing.ts';

export type { Window, WindowContext, WindowDefinition } from './definition.ts';

/** So many values of the largest size, each kept and sent, fit in one turn. */
const WINDOWS_PER_TURN = 15;
const LATEST_TIME = Date.UTC(5000, 0);
const TIMER = 'next';

const lateEvents = defineMetric({
  name: 'hubbub_late_events_total',
  help: 'Events that came after one of their windows had closed.',
  labels: ['window'],
});

/** What was known when a look for windows to close was arranged. */
const Look = Type.Object({ newest: Type.Number(), seenAt: Type.Number(), dueAt: Type.Number() });
const Closed = Type.Object({ start: Type.Number(), end: Type.Number(), value: Type.Unknown() });
const Nothing = Type.Object({});

type Windows<Value> = Record<'open' | 'closed', Source<Window<Value>>>;
type Own = { due: typeof Look; close: typeof Look; closed: typeof Closed; forget: typeof Nothing };
type Context = ActorContext<Progress, Windows<unknown>, Own>;

const initialProgress = (): Progress => ({
  ...{ newest: 0, seenAt: 0, closedUntil: 0, lateCount: 0 },
  ...{ firstEnd: null, lastStart: null, dueAt: null },
});

export function defineWindow<Schema extends TSchema, Value>(
  typed: WindowDefinition<Schema, Value>,
): Actor<Progress, Windows<Value>, { add: Schema }> {
  const definition = typed as unknown as WindowDefinition<TSchema, unknown>;
  checkWindow(definition);
  const { name, schema, allow, version, graceMs = 0, forgetAfterMs } = definition;
  const mistake = (problem: string, remedy: string) => new DefinitionError(`Window "${name}"`, problem, remedy);

  const place = (placing: Placing<unknown>): Placed =>
    definition.gapMs === undefined
      ? placeInFixed(placing, definition.sizeMs, definition.everyMs ?? definition.sizeMs)
      : placeInSession(placing, definition.gapMs, definition.merge);

  /** While a key is silent, its event time is taken to go on at the clock's pace. Most events leave the timer alone. */
  function lookAgain(context: Context): void {
    const { newest, seenAt, firstEnd, dueAt: arranged } = context.state;
    if (firstEnd === null) return;
    const dueAt = seenAt + Math.max(0, firstEnd + graceMs - newest);
    if (arranged !== null && arranged <= dueAt) return;
    context.state.dueAt = dueAt;
    context.setTimer(TIMER, dueAt, 'due', { newest, seenAt, dueAt }, { waitsForConsumers: true });
  }

  function addEvent(context: Context, event: unknown): void {
    const { state, now } = context;
    const given = definition.time ? definition.time(event) : context.acceptedAt;
    if (typeof given !== 'number' || !(given >= 0 && given < LATEST_TIME))
      throw mistake(`an event's time is ${given}`, 'Make time() give milliseconds since 1970.');
    const time = Math.floor(given);
    const add = (window: { value: unknown } | undefined) => {
      const value = definition.add(window ? window.value : definition.initial(), event);
      if (value === undefined) throw mistake('add gave nothing', "Return the window's new value.");
      return value;
    };
    const placed = place({ state, open: context.entries.open, time, add });
    if (placed !== 'missed') {
      // A sender whose clock is ahead must not close the others' windows.
      state.newest = Math.max(state.newest, Math.min(time, now));
      state.seenAt = now;
      lookAgain(context);
    }
    if (placed === 'whole') return;
    state.lateCount++;
    context.measure(lateEvents, { window: name });
    return definition.late?.(context, event);
  }

  // It goes by what was known before the timer waited. Since then, one source may have run ahead of another's backlog.
  function closeWindows(context: Context, look: { newest: number; seenAt: number; dueAt: number }): void {
    const { state, entries } = context;
    const reached = look.newest + (state.seenAt === look.seenAt ? look.dueAt - look.seenAt : 0);
    const windows = entries.open.scan({ limit: WINDOWS_PER_TURN + 1 }).map(({ value }) => value);
    const ended = windows.slice(0, WINDOWS_PER_TURN).filter(({ end }) => end + graceMs <= reached);
    for (const window of ended) {
      entries.open.delete(keyOf(window.start));
      state.closedUntil = window.end;
      if (definition.keep) entries.closed.set(keyOf(window.start), window);
      // In a turn of its own, so that a handler which throws holds up no other window.
      if (definition.closed) context.send(actor, context.key, 'closed', window);
    }
    state.firstEnd = windows[ended.length]?.end ?? null;
    state.dueAt = null;
    if (state.firstEnd !== null) return lookAgain(context);
    state.lastStart = null;
    if (forgetAfterMs) context.setTimer(TIMER, context.now + forgetAfterMs, 'forget', {});
  }

  const upgrades = Object.entries(definition.upgrades ?? {}).map(([step, upgrade]) => {
    const ofWindow = (old: Window<never>) => ({ ...old, value: upgrade(old.value) });
    return [step, { collections: { open: ofWindow, closed: ofWindow } }];
  });
  const actor: Recipient<Own> = defineActor({
    ...{ name, version, upgrades: Object.fromEntries(upgrades) as Record<number, object> },
    state: initialProgress,
    collections: { open: collection<Window<unknown>>(), closed: collection<Window<unknown>>() },
    metrics: [lateEvents],
    messages: {
      add: { schema, allow, summary: `Add an event to the windows of ${name}`, handle: addEvent },
      // A timer has waited for the log and the consumers. The mail puts it behind other actors' sends as well.
      due: { schema: Look, handle: (context, look) => context.send(actor, context.key, 'close', look) },
      close: { schema: Look, handle: closeWindows },
      closed: { schema: Closed, handle: (context, window) => definition.closed?.(context, window) },
      forget: { schema: Nothing, handle: (context) => context.destroy() },
    },
  });
  return actor as unknown as Actor<Progress, Windows<Value>, { add: Schema }>;
}
