// What opens under a comment.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { SignIn } from '../pieces.tsx';
import { isGuest } from '../visitor.ts';
import { openForm, remove, report } from './actions.ts';
import { Composer } from './composer.tsx';
import type { Row } from './threads.ts';
import { useView } from './view.ts';
import { placeOf } from './writing.ts';

interface QuestionProps {
  question: string;
  action: string;
  children?: ComponentChildren;
  onSubmit(answers: FormData): void;
  onCancel(): void;
}

function Question({ question, action, children, onSubmit, onCancel }: QuestionProps) {
  const { texts } = useView();
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => form.current?.querySelector<HTMLElement>('input, button')?.focus(), []);
  function submit(event: Event) {
    event.preventDefault();
    onSubmit(new FormData(form.current as HTMLFormElement));
  }
  return (
    <form class="question" ref={form} onSubmit={submit} onKeyDown={({ key }) => key === 'Escape' && onCancel()}>
      <fieldset>
        <legend>{question}</legend>
        {children}
        <div class="tools">
          <button type="button" class="quiet" onClick={onCancel}>
            {texts.cancel}
          </button>
          <button type="submit" class="primary dangerous">
            {action}
          </button>
        </div>
      </fieldset>
    </form>
  );
}

export function RowForm({ row }: { row: Row }) {
  const { board, texts, focus } = useView();
  const { visitor, writing } = board;
  function leave(then: () => unknown) {
    focus(row);
    then();
  }
  const onCancel = () => leave(() => openForm(board, row, undefined));

  switch (row.form) {
    case 'signIn':
      return visitor.user && !isGuest(visitor.user) ? null : (
        <SignIn visitor={visitor} texts={texts} prompt={texts.signInPrompt} />
      );
    case 'reply':
      return (
        <Composer
          key="reply"
          place={placeOf('reply', row)}
          label={texts.writeReply(row.author?.name ?? texts.anonymous)}
          action={texts.reply}
          takesFocus={!row.isResumed}
          onSubmit={() => leave(() => writing.post(row))}
          onClose={onCancel}
        />
      );
    case 'edit':
      return (
        <Composer
          key="edit"
          place={placeOf('edit', row)}
          label={texts.writeEdit}
          action={texts.save}
          takesFocus={!row.isResumed}
          onSubmit={() => leave(() => writing.edit(row))}
          onClose={onCancel}
        />
      );
    case 'delete':
      return (
        <Question
          key="delete"
          question={texts.confirmDelete}
          action={texts.delete}
          onSubmit={() => leave(() => remove(board, row))}
          onCancel={onCancel}
        />
      );
    case 'report':
      return (
        <Question
          key="report"
          question={texts.whyReport}
          action={texts.report}
          onSubmit={(answers) => leave(() => report(board, row, answers.get('reason') as string))}
          onCancel={onCancel}
        >
          {Object.entries(texts.reasons).map(([reason, label]) => (
            <label>
              <input type="radio" name="reason" value={reason} required />
              {label}
            </label>
          ))}
        </Question>
      );
    default:
      return null;
  }
}
