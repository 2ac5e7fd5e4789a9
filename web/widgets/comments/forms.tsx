// What opens under a comment.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { SignIn } from '../pieces.tsx';
import { edit, openForm, post, remove, report } from './actions.ts';
import { Composer } from './composer.tsx';
import type { Row } from './threads.ts';
import { useView } from './view.ts';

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
  const { visitor } = board;
  const { reply: replyDraft, edit: editDraft } = row.drafts;
  function leave(then: () => unknown) {
    focus(row);
    then();
  }
  const onCancel = () => leave(() => openForm(board, row, undefined));

  switch (row.form) {
    case 'signIn':
      return <SignIn visitor={visitor} texts={texts} prompt={texts.signInPrompt} />;
    case 'reply': {
      const label = texts.writeReply(row.author?.name ?? texts.anonymous);
      return (
        <Composer
          key="reply"
          draft={replyDraft}
          label={label}
          action={texts.reply}
          onSubmit={() => leave(() => post(board, row))}
          onCancel={onCancel}
        />
      );
    }
    case 'edit': {
      const discard = () => {
        editDraft.take();
        onCancel();
      };
      return (
        <Composer
          key="edit"
          draft={editDraft}
          label={texts.writeEdit}
          action={texts.save}
          onSubmit={() => leave(() => edit(board, row))}
          onCancel={discard}
        />
      );
    }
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
