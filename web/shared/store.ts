import { useLayoutEffect, useReducer } from 'preact/hooks';

/** State that lives outside components. It is changed in place, and then says so. */
export class Store {
  readonly listeners = new Set<() => void>();

  changed(): void {
    for (const listener of this.listeners) listener();
  }
}

/** Draws the component again whenever the store has changed. */
export function useStore(store: Store): void {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    store.listeners.add(redraw);
    return () => void store.listeners.delete(redraw);
  }, [store]);
}
