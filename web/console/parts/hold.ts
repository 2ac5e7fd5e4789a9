// A click is meant for what was under the pointer a moment ago. So after an action, and after rows have moved, no
// button that changes anything takes a click for that moment.
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Store, useStore } from '../../shared/store.ts';

/** Systems take two clicks within 500 ms for a double click. */
const HOLD_MS = 600;

const hold = Object.assign(new Store(), { timer: undefined as number | undefined });

export function holdClicks(): void {
  clearTimeout(hold.timer);
  hold.timer = setTimeout(() => Object.assign(hold, { timer: undefined }).changed(), HOLD_MS);
  hold.changed();
}

/** Give a key for each row, in order. Rows that come or go at the end move no other. */
export function useHoldOnShift(keys: string[]): void {
  const shown = useRef(keys);
  useLayoutEffect(() => {
    if (shown.current.slice(0, keys.length).some((key, index) => key !== keys[index])) holdClicks();
    shown.current = keys;
  });
}

/** A button's attributes. It is not `disabled`, which would drop the keyboard's focus. */
export function useHeldButton(isBusy: boolean, onClick?: () => void) {
  useStore(hold);
  return {
    'aria-disabled': isBusy || hold.timer !== undefined,
    'aria-busy': isBusy,
    onClick(event: MouseEvent) {
      // A key press goes to the button that has the focus, wherever that has moved.
      const isByPointer = event.detail > 0;
      if (isBusy || (isByPointer && hold.timer !== undefined)) event.preventDefault();
      else onClick?.();
    },
  };
}
