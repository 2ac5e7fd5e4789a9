import { leastSizeOf } from '../../protocol/plain-data.ts';
import { CONTROL, unpackEntry } from '../../store/entries.ts';
import type { Draft } from './draft.ts';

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

export function readControl(draft: Draft): Control {
  return (draft.read(CONTROL)?.value as Control | undefined) ?? OPEN;
}

export function changeControl(draft: Draft, change: (control: Control) => Partial<Control>): Control {
  const before = readControl(draft);
  const after = { ...before, ...change(before) };
  const isOpen = after.holds.length === 0 && after.parkedCount === 0 && !after.deleting && !after.hasDeferredTimers;
  draft.write(CONTROL, isOpen ? null : { version: 0, value: after, size: leastSizeOf(after) });
  return after;
}
