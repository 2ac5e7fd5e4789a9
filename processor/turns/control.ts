import { CONTROL, packEntry, unpackEntry } from '../../store/entries.ts';
import type { Turn } from './turn.ts';

/** Why an actor's messages must wait. It is stored only while there is a reason. */
export interface Control {
  /** The ids of effects that hold later messages. */
  readonly holds: readonly string[];
  readonly parkedCount: number;
  readonly deleting: boolean;
  readonly hasDeferredTimers?: boolean;
}

const OPEN: Control = { holds: [], parkedCount: 0, deleting: false };

export function controlFrom(stored: Uint8Array | null | undefined): Control {
  return stored ? unpackEntry<Control>(stored)[1] : OPEN;
}

export function readControl(turn: Turn): Control {
  return controlFrom(turn.read(CONTROL));
}

export function changeControl(turn: Turn, change: (control: Control) => Partial<Control>): Control {
  const before = readControl(turn);
  const after = { ...before, ...change(before) };
  const isOpen = after.holds.length === 0 && after.parkedCount === 0 && !after.deleting && !after.hasDeferredTimers;
  turn.write(CONTROL, isOpen ? null : packEntry(0, after));
  return after;
}
