// What an action asks before it runs, and says afterwards.
import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { Store, useStore } from '../../shared/store.ts';
import type { Query } from '../place.ts';
import { Form } from './form.tsx';
import { messageOf } from './layout.tsx';

const SHOWN_FOR_MS = 6000;

interface Question {
  title: string;
  text: string;
  verb: string;
  fields?: ComponentChildren;
}

const feedback = Object.assign(new Store(), {
  toast: undefined as { text: string; isError: boolean } | undefined,
  question: undefined as (Question & { answer(values?: Query): void }) | undefined,
});

function update(change: Partial<typeof feedback>): void {
  Object.assign(feedback, change).changed();
}

/** Gives the values of the question's fields, or undefined if it is cancelled. */
export const ask = (question: Question) =>
  new Promise<Query | undefined>((answer) => update({ question: { ...question, answer } }));

/** Runs the work, and shows the text that it gives or the error that it throws. */
export async function act(work: () => Promise<string | undefined>): Promise<void> {
  const toast = await work().then(
    (text) => (text ? { text, isError: false } : undefined),
    (error: unknown) => ({ text: messageOf(error), isError: true }),
  );
  update({ toast });
  if (!toast?.isError) setTimeout(() => feedback.toast === toast && update({ toast: undefined }), SHOWN_FOR_MS);
}

interface ActionProps {
  run(): Promise<string | undefined>;
  look?: string;
  label?: string;
  children: ComponentChildren;
}

/** While it runs it is not `disabled`, which would drop the keyboard's focus. */
export function Action({ run, look, label, children }: ActionProps) {
  const [isBusy, setBusy] = useState(false);
  function onClick() {
    if (isBusy) return;
    setBusy(true);
    void act(run).then(() => setBusy(false));
  }
  return (
    <button type="button" class={look} aria-label={label} aria-disabled={isBusy} onClick={onClick}>
      {children}
    </button>
  );
}

function Dialog({ title, text, verb, fields, answer }: NonNullable<typeof feedback.question>) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  function end(values?: Query) {
    answer(values);
    dialog.current?.close();
    update({ question: undefined });
  }
  return (
    <dialog ref={dialog} aria-labelledby="question" onCancel={() => end()}>
      <h2 id="question">{title}</h2>
      <p class="muted">{text}</p>
      <Form onSubmit={end}>
        {fields}
        <div class="row buttons">
          <button type="button" onClick={() => end()}>
            Cancel
          </button>
          <button type="submit" class="primary dangerous">
            {verb}
          </button>
        </div>
      </Form>
    </dialog>
  );
}

export function Feedback() {
  useStore(feedback);
  const { toast, question } = feedback;
  return (
    <>
      <div class="toasts" role="status">
        {toast && (
          <p class={toast.isError ? 'toast dangerous' : 'toast'}>
            <span class="grow">{toast.text}</span>
            <button type="button" class="quiet" aria-label="Dismiss" onClick={() => update({ toast: undefined })}>
              <Icon name="close" />
            </button>
          </p>
        )}
      </div>
      {question && <Dialog {...question} />}
    </>
  );
}
