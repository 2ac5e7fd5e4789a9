// What stands under the messages: the box, or whatever must come first.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { ErrorNotice } from '../../shared/notice.tsx';
import { countCharacters } from '../../shared/plain-text.ts';
import { TextBox } from '../../shared/text-box.tsx';
import { Failure, Room, SignIn } from '../pieces.tsx';
import { BOX, type Conversation, MAX_CHARACTERS } from './conversation.ts';
import type { Texts } from './texts.ts';

export function EndQuestion({ texts, onAnswer }: { texts: Texts; onAnswer(isYes: boolean): void }) {
  const safeAnswer = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => safeAnswer.current?.focus(), []);
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'Escape') return;
    event.stopPropagation();
    onAnswer(false);
  }
  return (
    <div class="ending" role="alertdialog" aria-label={texts.confirmEnd} onKeyDown={onKeyDown}>
      <p>{texts.confirmEnd}</p>
      <button type="button" ref={safeAnswer} onClick={() => onAnswer(false)}>
        {texts.keepOn}
      </button>
      <button type="button" class="primary dangerous" onClick={() => onAnswer(true)}>
        {texts.endNow}
      </button>
    </div>
  );
}

interface FooterProps {
  conversation: Conversation;
  texts: Texts;
  takesFocus: boolean;
  leave(then: () => unknown): void;
}

export function Footer({ conversation, texts, takesFocus, leave }: FooterProps) {
  const { desk, visitor, transcript, loadError, moveError } = conversation;
  const [hasRestarted, setRestarted] = useState(false);
  const start = () => conversation.start();
  if (loadError) return <Failure error={loadError} texts={texts} onRetry={start} />;
  if (!desk) return <p class="sign-in">{texts.loading}</p>;

  const text = desk.drafts.get(BOX)?.text ?? '';
  const isTooLong = countCharacters(text) > MAX_CHARACTERS;
  const maySend = text.trim() !== '' && !isTooLong && transcript?.status !== 'closed';
  function submit(event: Event) {
    event.preventDefault();
    if (!maySend) return;
    conversation.send(text);
    desk?.drafts.delete(BOX);
  }
  function restart() {
    setRestarted(true);
    conversation.startAgain();
  }
  const isClosed = transcript?.status === 'closed';
  return (
    <>
      {isTooLong && <ErrorNotice>{texts.tooLong(MAX_CHARACTERS)}</ErrorNotice>}
      <Failure error={moveError} texts={texts} />
      {visitor.user && <Failure error={transcript?.error} texts={texts} onRetry={start} />}
      {!visitor.mayWrite && <SignIn visitor={visitor} texts={texts} prompt={texts.signInPrompt} />}
      {visitor.user && transcript?.status === 'waiting' && (
        <button type="button" class="quiet" onClick={() => leave(() => conversation.move('release'))}>
          {texts.backToBot}
        </button>
      )}
      {visitor.mayWrite && isClosed && (
        <button type="button" class="primary" onClick={restart}>
          {texts.startAgain}
        </button>
      )}
      {/* Whatever happens, what was written stays in sight. */}
      {(text !== '' || (visitor.mayWrite && !isClosed)) && (
        <form class="field" onSubmit={submit}>
          <TextBox
            label={texts.write}
            value={text}
            isInvalid={isTooLong}
            takesFocus={(takesFocus || hasRestarted) && !isClosed}
            submitsOnEnter
            onChange={(text) => desk.drafts.set(BOX, { text })}
          />
          <Room text={text} limit={MAX_CHARACTERS} />
          <button type="submit" class="primary" aria-label={texts.send} disabled={!maySend}>
            <Icon name="arrowUp" />
          </button>
        </form>
      )}
    </>
  );
}
