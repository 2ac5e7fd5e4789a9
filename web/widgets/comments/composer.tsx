import { useRef } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { ErrorNotice } from '../../shared/notice.tsx';
import { countCharacters } from '../../shared/plain-text.ts';
import { TextBox } from '../../shared/text-box.tsx';
import { Failure, Room, SignIn } from '../pieces.tsx';
import { isGuest } from '../visitor.ts';
import { DraftPictures } from './pictures.tsx';
import { useView } from './view.ts';

const MAX_NAME_CHARACTERS = 40;

interface ComposerProps {
  place: string;
  label: string;
  action: string;
  takesFocus?: boolean;
  onSubmit(): void;
  /** Escape only closes it. Cancel also discards the draft. */
  onClose?(): void;
}

function PictureButton({ onChosen }: { onChosen(files: File[]): void }) {
  const { texts } = useView();
  const chooser = useRef<HTMLInputElement>(null);
  function take({ currentTarget }: { currentTarget: HTMLInputElement }) {
    onChosen(Array.from(currentTarget.files ?? []));
    // So that the same file can be chosen again.
    currentTarget.value = '';
  }
  return (
    <>
      <button
        type="button"
        class="quiet attach"
        aria-label={texts.addPictures}
        onClick={() => chooser.current?.click()}
      >
        <Icon name="picture" />
      </button>
      <input ref={chooser} type="file" accept="image/*" multiple hidden onChange={take} />
    </>
  );
}

export function Composer({ place, label, action, takesFocus, onSubmit, onClose }: ComposerProps) {
  const { board, texts } = useView();
  const { visitor, writing } = board;
  const { user, mayBeGuest } = visitor;
  const { signInUrl } = visitor.options;
  const { text, attachments = [] } = writing.draftAt(place);
  const limit = board.about?.maxCharacters ?? Number.POSITIVE_INFINITY;
  const isTooLong = countCharacters(text) > limit;
  const isReady = !isTooLong && writing.uploads.at(place).length === 0;
  const maySubmit = isReady && (text.trim() !== '' || attachments.length > 0);
  const asGuest = user ? isGuest(user) : mayBeGuest;
  const takesPictures = writing.maxPictures > 0;

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (!maySubmit) return;
    // The button is about to be disabled, and would lose the focus.
    (event.currentTarget as HTMLElement).querySelector('textarea')?.focus();
    onSubmit();
  }
  function takeFiles(event: Event, given: DataTransfer | null) {
    const files = Array.from(given?.files ?? []);
    // A word processor copies its text together with a picture of that text.
    if (!takesPictures || files.length === 0 || given?.types.includes('text/rtf')) return;
    event.preventDefault();
    writing.addPictures(place, files);
  }
  function cancel() {
    writing.discard(place);
    onClose?.();
  }
  return (
    <form
      class="composer"
      onSubmit={submit}
      onKeyDown={({ key, isComposing }) => key === 'Escape' && !isComposing && onClose?.()}
      onPaste={(event) => takeFiles(event, event.clipboardData)}
      onDragOver={(event) => takesPictures && event.dataTransfer?.types.includes('Files') && event.preventDefault()}
      onDrop={(event) => takeFiles(event, event.dataTransfer)}
    >
      <div class="field">
        <TextBox
          label={label}
          value={text}
          isInvalid={isTooLong}
          takesFocus={takesFocus}
          onChange={(text) => writing.change(place, { text })}
        />
        <DraftPictures place={place} />
        <div class="tools">
          {takesPictures && <PictureButton onChosen={(files) => writing.addPictures(place, files)} />}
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
          <span class="spacer" />
          <Room text={text} limit={limit} />
          {onClose && (
            <button type="button" class="quiet" onClick={cancel}>
              {texts.cancel}
            </button>
          )}
          <button type="submit" class="primary" disabled={!maySubmit}>
            {action}
          </button>
        </div>
      </div>
      {isTooLong && <ErrorNotice>{texts.tooLong(limit)}</ErrorNotice>}
      <Failure error={writing.errors.get(place)} texts={texts} />
      {!visitor.mayWrite && <SignIn visitor={visitor} texts={texts} prompt={texts.signInPrompt} />}
      {asGuest && (
        <p class="hint">
          {texts.guestNote} {signInUrl && <a href={signInUrl}>{texts.signIn}</a>}
        </p>
      )}
    </form>
  );
}
