import { useRef, useState } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { Menu } from '../../shared/menu.tsx';
import { ErrorNotice } from '../../shared/notice.tsx';
import { countCharacters } from '../../shared/plain-text.ts';
import { useStore } from '../../shared/store.ts';
import { TextBox } from '../../shared/text-box.tsx';
import { Room, SignIn } from '../pieces.tsx';
import { describeError } from '../texts.ts';
import { type Conversation, MAX_CHARACTERS } from './conversation.ts';
import { Messages } from './messages.tsx';
import type { Texts } from './texts.ts';

interface ChatProps {
  conversation: Conversation;
  texts: Texts;
  heading: string;
  greeting: string;
  isInline: boolean;
}

function Footer({ conversation, texts, isInline }: ChatProps) {
  const { draft, visitor, session, loadError } = conversation;
  const [hasRestarted, setRestarted] = useState(false);
  const isTooLong = countCharacters(draft.text) > MAX_CHARACTERS;
  const maySend = draft.text.trim() !== '' && !isTooLong;
  if (loadError) {
    return (
      <>
        <ErrorNotice>{describeError(texts, loadError)}</ErrorNotice>
        <button type="button" onClick={() => void conversation.start()}>
          {texts.tryAgain}
        </button>
      </>
    );
  }
  if (!conversation.isReady) return <p class="sign-in">{texts.loading}</p>;
  if (!visitor.user && !visitor.mayBeGuest && !draft.text)
    return <SignIn visitor={visitor} texts={texts} prompt={texts.signInPrompt} />;

  function submit(event: Event) {
    event.preventDefault();
    if (maySend) conversation.send(draft.take());
  }
  function write(text: string) {
    draft.text = text;
    conversation.changed();
  }
  function restart() {
    setRestarted(true);
    conversation.startAgain();
  }
  return (
    <>
      {isTooLong && <ErrorNotice>{texts.tooLong(MAX_CHARACTERS)}</ErrorNotice>}
      {!!draft.error && <ErrorNotice>{describeError(texts, draft.error)}</ErrorNotice>}
      {session?.status === 'closed' ? (
        <button type="button" class="primary" onClick={restart}>
          {texts.startAgain}
        </button>
      ) : (
        <form class="field" onSubmit={submit}>
          <TextBox
            label={texts.write}
            value={draft.text}
            isInvalid={isTooLong}
            takesFocus={!isInline || hasRestarted}
            submitsOnEnter
            onChange={write}
          />
          <Room text={draft.text} limit={MAX_CHARACTERS} />
          <button type="submit" class="primary" aria-label={texts.send} disabled={!maySend}>
            <Icon name="arrowUp" />
          </button>
        </form>
      )}
    </>
  );
}

function Panel(props: ChatProps & { onHide?(): void }) {
  const { conversation, texts, heading, greeting, onHide } = props;
  const { session, isLive } = conversation;
  const panel = useRef<HTMLElement>(null);
  const status = session?.status ?? 'bot';
  const agentName = status === 'agent' && session?.agent?.name;
  // For a button that is about to go, and would take the focus with it.
  function leave(then: () => void) {
    panel.current?.querySelector<HTMLElement>('.scroller')?.focus();
    then();
  }
  return (
    <section
      class="panel"
      ref={panel}
      aria-label={heading}
      onKeyDown={({ key, isComposing }) => key === 'Escape' && !isComposing && onHide?.()}
    >
      <div class="top">
        <span class="avatar">
          <Icon name={status === 'agent' ? 'person' : 'chat'} />
        </span>
        <div class="titles">
          <h2>{heading}</h2>
          <p role="status" data-status={isLive ? status : 'waiting'}>
            {isLive ? (agentName ? texts.withAgent(agentName) : texts.statuses[status]) : texts.reconnecting}
          </p>
        </div>
        {session && status !== 'closed' && (
          <Menu
            label={texts.more}
            items={[
              status === 'bot' && { label: texts.askForPerson, run: () => conversation.move('handoff') },
              { label: texts.end, isDangerous: true, run: () => leave(() => conversation.move('close')) },
            ]}
          />
        )}
        {onHide && (
          <button type="button" class="quiet" aria-label={texts.close} onClick={onHide}>
            <Icon name="close" />
          </button>
        )}
      </div>
      <Messages
        conversation={conversation}
        texts={texts}
        greeting={greeting}
        onChoose={(choice) => leave(() => conversation.send(choice))}
      />
      <div class="bottom">
        <Footer {...props} />
      </div>
    </section>
  );
}

export function Chat(props: ChatProps) {
  const { conversation, texts, isInline } = props;
  const { unreadCount } = conversation;
  const [isOpen, setOpen] = useState(false);
  const launcher = useRef<HTMLButtonElement>(null);
  useStore(conversation);
  useStore(conversation.visitor);
  function hide() {
    setOpen(false);
    launcher.current?.focus();
  }
  if (isInline)
    return (
      <div class="inline" lang={texts.locale}>
        <Panel {...props} />
      </div>
    );
  return (
    <div class="floating" lang={texts.locale}>
      <button
        type="button"
        class="primary launcher"
        ref={launcher}
        aria-label={isOpen ? texts.close : unreadCount ? texts.unread(unreadCount) : texts.open}
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <Icon name={isOpen ? 'down' : 'chat'} />
        {!isOpen && unreadCount > 0 && <span class="unread">{unreadCount}</span>}
      </button>
      {isOpen && <Panel {...props} onHide={hide} />}
    </div>
  );
}
