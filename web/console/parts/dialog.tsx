// What an action asks before it runs.
import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { Store, useStore } from '../../shared/store.ts';
import type { Query } from '../place.ts';
import type { Done } from './action.tsx';
import { Form, Submit } from './form.tsx';
import { holdClicks } from './hold.ts';

interface Question {
  title: string;
  text: ComponentChildren;
  verb: string;
  fields?: ComponentChildren;
  /** It runs while the dialog is open, so a refusal is shown there and costs nothing that was typed. */
  run(values: Query): Done | Promise<Done>;
}

type Asked = Question & { end(done: Done): void };

const asked = Object.assign(new Store(), { questions: [] as Asked[] });

/** Resolves when the dialog closes. The dialog itself says what was done. */
export const ask = (question: Question) =>
  new Promise<Done>((resolve) => {
    const own: Asked = {
      ...question,
      end(done) {
        asked.questions = asked.questions.filter((other) => other !== own);
        asked.changed();
        holdClicks();
        resolve(done === undefined ? undefined : '');
      },
    };
    asked.questions.push(own);
    asked.changed();
    holdClicks();
  });

function Dialog({ title, text, verb, fields, run, end }: Asked) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  function close(done?: Done) {
    dialog.current?.close();
    end(done);
  }
  async function submit(values: Query) {
    const done = await run(values);
    if (done !== undefined) close(done);
    return done;
  }
  return (
    <dialog ref={dialog} aria-labelledby={id} onCancel={() => close()}>
      <h2 id={id}>{title}</h2>
      <p class="muted">{text}</p>
      <Form onSubmit={submit}>
        {fields}
        <div class="row buttons">
          <button type="button" onClick={() => close()}>
            Cancel
          </button>
          <Submit look="primary dangerous">{verb}</Submit>
        </div>
      </Form>
    </dialog>
  );
}

export function Dialogs() {
  useStore(asked);
  useLayoutEffect(
    () => () => {
      for (const question of asked.questions) question.end(undefined);
    },
    [],
  );
  return asked.questions.map((question) => <Dialog key={question} {...question} />);
}
