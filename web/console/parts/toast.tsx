// What an action says when it is done.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { Store, useStore } from '../../shared/store.ts';

const SHOWN_FOR_MS = 6000;

export interface Toast {
  text: string;
  isError?: boolean;
  /** What one may want to do next. Like an error, it stays until it is dismissed or replaced. */
  next?: ComponentChildren;
}

const shown = Object.assign(new Store(), { toast: undefined as Toast | undefined });

export function say(toast: Toast | undefined): void {
  Object.assign(shown, { toast }).changed();
  if (toast && !toast.isError && !toast.next) setTimeout(() => shown.toast === toast && say(undefined), SHOWN_FOR_MS);
}

export function Toasts() {
  useStore(shown);
  useLayoutEffect(() => () => say(undefined), []);
  const { toast } = shown;
  return (
    <div class="toasts" role="status">
      {toast && (
        <div class={toast.isError ? 'toast dangerous' : 'toast'}>
          <span class="grow">{toast.text}</span>
          {toast.next}
          <button type="button" class="quiet" aria-label="Dismiss" onClick={() => say(undefined)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
