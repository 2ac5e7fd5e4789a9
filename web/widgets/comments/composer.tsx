import { ErrorNotice } from '../../shared/notice.tsx';
import { countCharacters } from '../../shared/plain-text.ts';
import { TextBox } from '../../shared/text-box.tsx';
import type { Draft } from '../draft.ts';
import { Room } from '../pieces.tsx';
import { describeError } from '../texts.ts';
import { isGuest } from '../visitor.ts';
import { useView } from './view.ts';

const MAX_NAME_CHARACTERS = 40;

interface ComposerProps {
  draft: Draft;
  label: string;
  action: string;
  onSubmit(): void;
  onCancel?(): void;
}

export function Composer({ draft, label, action, onSubmit, onCancel }: ComposerProps) {
  const { board, texts } = useView();
  const { user, mayBeGuest } = board.visitor;
  const limit = board.about?.maxCharacters ?? Number.POSITIVE_INFINITY;
  const isTooLong = countCharacters(draft.text) > limit;
  const maySubmit = draft.text.trim() !== '' && !isTooLong;
  const asGuest = user ? isGuest(user) : mayBeGuest;

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (!maySubmit) return;
    // The button is about to be disabled, and would lose the focus.
    (event.currentTarget as HTMLElement).querySelector('textarea')?.focus();
    onSubmit();
  }
  function write(text: string) {
    draft.text = text;
    board.changed();
  }
  return (
    <form
      class="composer"
      onSubmit={submit}
      onKeyDown={({ key, isComposing }) => key === 'Escape' && !isComposing && onCancel?.()}
    >
      <div class="field">
        <TextBox label={label} value={draft.text} isInvalid={isTooLong} takesFocus={!!onCancel} onChange={write} />
        <div class="tools">
          {asGuest && !user?.name && (
            <input
              aria-label={texts.yourName}
              placeholder={texts.yourName}
              autocomplete="nickname"
              maxLength={MAX_NAME_CHARACTERS}
              value={board.guestName}
              onInput={({ currentTarget }) => {
                board.guestName = currentTarget.value;
              }}
            />
          )}
          <Room text={draft.text} limit={limit} />
          {onCancel && (
            <button type="button" class="quiet" onClick={onCancel}>
              {texts.cancel}
            </button>
          )}
          <button type="submit" class="primary" disabled={!maySubmit}>
            {action}
          </button>
        </div>
      </div>
      {isTooLong && <ErrorNotice>{texts.tooLong(limit)}</ErrorNotice>}
      {!!draft.error && <ErrorNotice>{describeError(texts, draft.error)}</ErrorNotice>}
      {asGuest && (
        <p class="hint">
          {texts.guestNote} {board.visitor.signInUrl && <a href={board.visitor.signInUrl}>{texts.signIn}</a>}
        </p>
      )}
    </form>
  );
}
