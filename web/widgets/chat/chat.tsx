import { useRef, useState } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { Menu } from '../../shared/menu.tsx';
import { useStore } from '../../shared/store.ts';
import type { Conversation } from './conversation.ts';
import { EndQuestion, Footer } from './footer.tsx';
import { Messages } from './messages.tsx';
import type { Texts } from './texts.ts';

interface ChatProps {
  conversation: Conversation;
  texts: Texts;
  heading: string;
  greeting: string;
  isInline: boolean;
}

function Panel(props: ChatProps & { onHide?(): void }) {
  const { conversation, texts, heading, greeting, isInline, onHide } = props;
  const { transcript, visitor } = conversation;
  const [isEnding, setEnding] = useState(false);
  const panel = useRef<HTMLElement>(null);
  const status = transcript?.status ?? 'bot';
  const isOpen = transcript && visitor.user && status !== 'closed';
  const agentName = status === 'agent' && transcript?.agent?.name;
  const isSignedOut = transcript && !visitor.user;
  const trouble = isSignedOut ? texts.signedOut : transcript?.isLive === false && texts.reconnecting;
  // For a button that is about to go, and would take the focus with it.
  function leave(then: () => unknown) {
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
          <p role="status" data-status={trouble ? 'waiting' : status}>
            {trouble || (agentName ? texts.withAgent(agentName) : texts.statuses[status])}
          </p>
        </div>
        {isOpen && (
          <Menu
            label={texts.more}
            items={[
              status === 'bot' && { label: texts.askForPerson, run: () => conversation.move('handoff') },
              { label: texts.end, isDangerous: true, run: () => setEnding(true) },
            ]}
          />
        )}
        {onHide && (
          <button type="button" class="quiet" aria-label={texts.close} onClick={onHide}>
            <Icon name="close" />
          </button>
        )}
      </div>
      <Messages conversation={conversation} texts={texts} greeting={greeting} leave={leave} />
      <div class="bottom">
        {isEnding && isOpen ? (
          <EndQuestion
            texts={texts}
            onAnswer={(isYes) =>
              leave(() => {
                setEnding(false);
                return isYes && conversation.move('close');
              })
            }
          />
        ) : (
          <Footer conversation={conversation} texts={texts} takesFocus={!isInline} leave={leave} />
        )}
      </div>
    </section>
  );
}

export function Chat(props: ChatProps) {
  const { conversation, texts, isInline } = props;
  const { transcript } = conversation;
  const unreadCount = transcript?.unreadCount ?? 0;
  const [isOpen, setOpen] = useState(false);
  const launcher = useRef<HTMLButtonElement>(null);
  useStore(conversation);
  useStore(conversation.visitor);
  function hide() {
    setOpen(false);
    launcher.current?.focus();
  }
  function toggle() {
    if (transcript && !isOpen) transcript.newFrom = transcript.unreadFrom;
    setOpen(!isOpen);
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
        onClick={toggle}
      >
        <Icon name={isOpen ? 'down' : 'chat'} />
        {!isOpen && unreadCount > 0 && <span class="unread">{unreadCount}</span>}
      </button>
      {isOpen && <Panel {...props} onHide={hide} />}
    </div>
  );
}
