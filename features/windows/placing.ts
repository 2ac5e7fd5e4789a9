// Adds an event to the windows that it falls in.

import type { Entries } from '../../index.ts';
import type { Window } from './definition.ts';

/** The state of one key. */
export interface Progress {
  /** The latest event time, and when the last event had its turn. */
  newest: number;
  seenAt: number;
  /** The end of the last window that closed. */
  closedUntil: number;
  /** No open window ends before this. Null while none is open. */
  firstEnd: number | null;
  /** The start of the last open session. */
  lastStart: number | null;
  /** When the next look for windows to close is due. */
  dueAt: number | null;
  lateCount: number;
}

export interface Placing<Value> {
  state: Progress;
  open: Entries<Window<Value>>;
  time: number;
  /** Gives a window's value with the event in it. */
  add(window: { value: Value } | undefined): Value;
}

export type Placed = 'whole' | 'partly' | 'missed';

let latest = { start: Number.NaN, key: '' };

/** A window's key is its start in ISO 8601. Nearly every event asks for the same one as the last. */
export function keyOf(start: number): string {
  if (start !== latest.start) latest = { start, key: new Date(start).toISOString() };
  return latest.key;
}

function store<Value>({ state, open }: Placing<Value>, window: Window<Value>): void {
  open.set(keyOf(window.start), window);
  state.firstEnd = Math.min(state.firstEnd ?? window.end, window.end);
}

export function placeInFixed<Value>(placing: Placing<Value>, sizeMs: number, everyMs: number): Placed {
  const { state, open, time, add } = placing;
  const lastStart = time - (time % everyMs);
  for (let start = lastStart; start + sizeMs > time; start -= everyMs) {
    if (start + sizeMs <= state.closedUntil) return start === lastStart ? 'missed' : 'partly';
    store(placing, { start, end: start + sizeMs, value: add(open.get(keyOf(start))) });
  }
  return 'whole';
}

export function placeInSession<Value>(placing: Placing<Value>, gapMs: number, merge: (a: Value, b: Value) => Value) {
  const { state, open, time, add } = placing;
  if (time < state.closedUntil) return 'missed';
  // Only an event from before the last session needs a scan. Each session lasts a gap, so it can touch two at most.
  const near =
    state.lastStart === null
      ? []
      : time >= state.lastStart
        ? [open.get(keyOf(state.lastStart))]
        : open.scan({ to: keyOf(time + gapMs), reverse: true, limit: 2 }).map(({ value }) => value);
  const [later, earlier] = near.filter((session) => session && session.end > time);
  const joined = later && earlier ? { start: earlier.start, value: merge(earlier.value, later.value) } : later;
  const start = Math.min(time, joined?.start ?? time);
  if (later && later.start !== start) open.delete(keyOf(later.start));
  store(placing, { start, end: Math.max(time + gapMs, later?.end ?? 0), value: add(joined) });
  if (state.lastStart === null || start > state.lastStart || later?.start === state.lastStart) state.lastStart = start;
  return 'whole';
}
