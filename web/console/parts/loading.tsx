import type { ComponentChildren } from 'preact';
import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { place } from '../place.ts';
import { Failure } from './layout.tsx';

export const POLL_MS = 2000;

export interface Loading<Value> {
  value?: Value;
  error?: unknown;
  reload(): void;
}

/** Loads again whenever `subject` changes, and every `everyMs` while the tab is seen. A failure keeps the last value. */
export function useLoad<Value>(load: () => Promise<Value>, subject: unknown = '', everyMs?: number): Loading<Value> {
  const key = JSON.stringify(subject);
  const [loaded, setLoaded] = useState<{ key?: string; value?: Value; error?: unknown }>({});
  const [round, setRound] = useState(0);
  const latest = useRef(load);
  latest.current = load;
  useEffect(() => {
    let isWanted = true;
    let timer: number | undefined;
    async function run() {
      const result = await latest.current().then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => ({ error }),
      );
      if (!isWanted) return;
      setLoaded((before) => ({ ...(before.key === key && before), key, ...result }));
      if (everyMs) wait();
    }
    function wait() {
      timer = setTimeout(() => (document.hidden ? wait() : void run()), everyMs);
    }
    void run();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, round, everyMs]);
  const reload = useCallback(() => setRound((count) => count + 1), []);
  // Sending the same search again, or following the link to this screen, asks for fresh data.
  useEffect(() => {
    place.listeners.add(reload);
    return () => void place.listeners.delete(reload);
  }, [reload]);
  return { ...(loaded.key === key && loaded), reload };
}

export interface Paged<Item> extends Loading<Item[]> {
  pager: ComponentChildren;
}

export function usePages<Item>(
  load: (page: { cursor?: string; limit: number }) => Promise<{ items: Item[]; nextCursor: string | null }>,
  subject: unknown = '',
  everyMs?: number,
): Paged<Item> {
  const key = JSON.stringify(subject);
  const [walked, setWalked] = useState({ key, cursors: [] as string[] });
  const cursors = walked.key === key ? walked.cursors : [];
  const cursor = cursors.at(-1);
  const { value, ...rest } = useLoad(() => load({ cursor, limit: 50 }), [key, cursor], everyMs);
  const next = value?.nextCursor;
  const pager = (cursor || next) && (
    <div class="row pager">
      <button type="button" disabled={!cursor} onClick={() => setWalked({ key, cursors: cursors.slice(0, -1) })}>
        Previous
      </button>
      <span class="muted">Page {cursors.length + 1}</span>
      <button type="button" disabled={!next} onClick={() => next && setWalked({ key, cursors: [...cursors, next] })}>
        Next
      </button>
    </div>
  );
  return { ...rest, value: value?.items, pager };
}

interface LoadedProps<Value> {
  from: Loading<Value> & { pager?: ComponentChildren };
  /** Stands for a list with no items. */
  empty?: ComponentChildren;
  children(value: Value): ComponentChildren;
}

export function Loaded<Value>({ from: { value, error, pager }, empty, children }: LoadedProps<Value>) {
  const isEmpty = Array.isArray(value) && value.length === 0;
  return (
    <>
      <Failure error={error} />
      {value === undefined ? !error && <p class="muted loading">Loading…</p> : isEmpty ? empty : children(value)}
      {pager}
    </>
  );
}
