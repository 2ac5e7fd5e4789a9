// How every screen changes something: once, with any error where the user acted, and with fresh data afterwards.
import { type ComponentChildren, createContext } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ErrorNotice } from '../../shared/notice.tsx';
import { account } from '../account.ts';
import { describeFailedAction } from './errors.ts';
import { holdClicks, useHeldButton } from './hold.ts';
import { reloadAfterWrite } from './loader.ts';
import { say, type Toast } from './toast.tsx';

const READ_WITHIN_MS = 3000;

/** What to say, which may be nothing. Undefined if it was called off. */
export type Done = string | Toast | undefined;
type Work = () => Done | Promise<Done>;

const sayError = (error: unknown) => error !== undefined && say({ text: describeFailedAction(error), isError: true });

async function act(work: Work, showError: (error: unknown) => unknown = sayError): Promise<void> {
  const { about } = account;
  showError(undefined);
  holdClicks();
  try {
    const done = await work();
    if (done === undefined || about !== account.about) return;
    if (done) say(typeof done === 'string' ? { text: done } : done);
  } catch (error) {
    if (about !== account.about) return;
    showError(error);
    holdClicks();
  }
  reloadAfterWrite();
}

/** For a place that shows its own errors. If it leaves the screen before one can be read, that becomes a toast. */
export function useActing() {
  const [error, setError] = useState<unknown>();
  const place = useRef({ isGone: false, error, failedAt: 0, about: account.about }).current;
  useLayoutEffect(
    () => () => {
      place.isGone = true;
      if (Date.now() - place.failedAt < READ_WITHIN_MS && place.about === account.about) sayError(place.error);
    },
    [place],
  );
  function showError(error: unknown) {
    Object.assign(place, { error, failedAt: Date.now() });
    if (place.isGone) sayError(error);
    else setError(() => error);
  }
  return {
    act: (work: Work) => act(work, showError),
    error,
    notice: error !== undefined && <ErrorNotice>{describeFailedAction(error)}</ErrorNotice>,
  };
}

const Acting = createContext<(work: Work) => Promise<void>>(act);

/** A row of actions, with the error of the last one beneath it. */
export function Actions({ children }: { children: ComponentChildren }) {
  const { act, notice } = useActing();
  return (
    <div class="actions">
      <div class="row">
        <Acting.Provider value={act}>{children}</Acting.Provider>
      </div>
      {notice}
    </div>
  );
}

interface ActionProps {
  run: Work;
  look?: string;
  label?: string;
  children: ComponentChildren;
}

export function Action({ run, look, label, children }: ActionProps) {
  const act = useContext(Acting);
  const [isBusy, setBusy] = useState(false);
  const held = useHeldButton(isBusy, () => {
    setBusy(true);
    void act(run).then(() => setBusy(false));
  });
  return (
    <button type="button" class={look} aria-label={label} {...held}>
      {children}
    </button>
  );
}
