// How every screen loads, refreshes and pages.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { useStore } from '../../shared/store.ts';
import { describeError } from './errors.ts';
import { clockTime } from './format.tsx';
import { useHoldOnShift } from './hold.ts';
import { Failure } from './layout.tsx';
import { Loader, loaders, type Refreshing, reloadAll } from './loader.ts';

const PAGE_SIZE = 50;

export interface Loading<Value> {
  value: Value | undefined;
  error: unknown;
  loadedAt: number;
  isOld: boolean;
}

/** Starts afresh whenever `subject` changes. */
export function useLoad<Value>(
  load: () => Promise<Value>,
  subject: unknown = '',
  refreshing?: Refreshing,
): Loading<Value> {
  const latest = useRef(load);
  latest.current = load;
  const key = JSON.stringify(subject);
  const loader = useMemo(() => new Loader(() => latest.current(), refreshing), [key]);
  useStore(loader);
  useLayoutEffect(() => loader.start(), [loader]);
  const { value, error, loadedAt, isOld } = loader;
  return { value, error, loadedAt, isOld };
}

interface Page {
  items: unknown[];
  nextCursor: string | null;
}

interface Paged<Item> extends Loading<Item[]> {
  pager: ComponentChildren;
}

/** A later page that has emptied gives way to the one before it. */
export function usePages<Answer extends Page>(
  load: (page: { cursor?: string; limit: number }) => Promise<Answer>,
  subject: unknown = '',
  refreshing?: Refreshing,
): Paged<Answer['items'][number]> & { page: Answer | undefined } {
  const key = JSON.stringify(subject);
  const [walked, setWalked] = useState({ key, cursors: [] as string[] });
  const cursors = walked.key === key ? walked.cursors : [];
  const cursor = cursors.at(-1);
  const { value, ...rest } = useLoad(() => load({ cursor, limit: PAGE_SIZE }), [key, cursor], refreshing);
  const next = value?.nextCursor;
  const goBack = () => setWalked({ key, cursors: cursors.slice(0, -1) });
  const isPastEnd = !!cursor && value?.items.length === 0 && !next;
  useLayoutEffect(() => {
    if (isPastEnd) goBack();
  });
  const page = isPastEnd ? undefined : value;
  const pager = (cursor || next) && (
    <div class="row pager">
      <button type="button" disabled={!cursor} onClick={goBack}>
        Previous
      </button>
      <span class="muted">Page {cursors.length + 1}</span>
      <button type="button" disabled={!next} onClick={() => next && setWalked({ key, cursors: [...cursors, next] })}>
        Next
      </button>
    </div>
  );
  return { ...rest, value: page?.items, page, pager };
}

interface LoadedProps<Value> {
  from: Pick<Loading<Value>, 'value' | 'error'> & { pager?: ComponentChildren };
  /** Stands for a list with no items. */
  empty?: ComponentChildren;
  children(value: Value): ComponentChildren;
}

/** A failure to renew a value is for `OldNotice` to tell. */
export function Loaded<Value>({ from: { value, error, pager }, empty, children }: LoadedProps<Value>) {
  const isEmpty = Array.isArray(value) && value.length === 0;
  const absence = error ? <Failure error={error} /> : <p class="muted loading">Loading…</p>;
  return (
    <>
      {value === undefined ? absence : isEmpty ? !pager && empty : children(value)}
      {pager}
    </>
  );
}

/** Stays in sight for as long as anything on the screen is old. */
export function OldNotice() {
  useStore(loaders);
  const old = [...loaders.all].filter(({ isOld }) => isOld);
  useHoldOnShift([String(old.length > 0)]);
  if (old.length === 0) return null;
  const error = old.find((loader) => loader.error)?.error;
  return (
    <div class="banner old" role="alert">
      <Icon name="clock" />
      <p class="grow">
        <strong>Out of date.</strong> This is how things stood at{' '}
        {clockTime(Math.min(...old.map(({ loadedAt }) => loadedAt)))}.{' '}
        {error ? describeError(error) : 'Hubbub is slow to answer.'}
      </p>
      <button type="button" onClick={reloadAll}>
        Try now
      </button>
    </div>
  );
}
