import type { ComponentChildren, RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChatMessage } from '../../client/index.ts';
import { Icon } from '../../shared/icon.tsx';
import type { Unsent } from '../../shared/outbox.ts';
import { OutsideLink, UserText } from '../../shared/user-text.tsx';
import { Delivery } from '../pieces.tsx';
import { BOX, type Conversation, type Written } from './conversation.ts';
import type { Texts } from './texts.ts';
import { isReply } from './transcript.ts';

const NEAR_END_PX = 48;

type Shown = Pick<ChatMessage, 'from' | 'text'> & Partial<ChatMessage> & { unsent?: Unsent<Written> };

interface BubbleProps {
  message: Shown;
  previous: Shown | undefined;
  texts: Texts;
  children: ComponentChildren;
}

function Bubble({ message, previous, texts, children }: BubbleProps) {
  const { from, author, text, attachments = [], unsent } = message;
  if (from !== 'user' && !isReply(message)) return <p class="line">{text}</p>;
  const startsRun = previous?.from !== from || previous.author?.id !== author?.id;
  const name = from === 'user' ? texts.you : (author?.name ?? texts[from]);
  return (
    <div class={`message from-${from}`} data-sending={unsent && ''}>
      <bdi class={startsRun && from !== 'user' ? 'speaker' : 'unseen'}>{name}</bdi>
      <div class="bubble">
        <UserText text={text} />
        {attachments.map(({ title, url }) => (
          <p class="attachment">
            <OutsideLink href={url}>
              <Icon name="link" />
              {title}
            </OutsideLink>
          </p>
        ))}
      </div>
      {children}
    </div>
  );
}

/** Not in a tab that is hidden, and not scrolled out of the window. */
function useIsInSight(element: RefObject<HTMLElement | null>): boolean {
  const [isOnScreen, setOnScreen] = useState(false);
  const [isHidden, setHidden] = useState(document.hidden);
  useEffect(() => {
    const observer = new IntersectionObserver((changes) => setOnScreen(!!changes.at(-1)?.isIntersecting));
    const look = () => setHidden(document.hidden);
    observer.observe(element.current as HTMLElement);
    document.addEventListener('visibilitychange', look);
    return () => {
      observer.disconnect();
      document.removeEventListener('visibilitychange', look);
    };
  }, [element]);
  return isOnScreen && !isHidden;
}

interface MessagesProps {
  conversation: Conversation;
  texts: Texts;
  greeting: string;
  leave(then: () => unknown): void;
}

export function Messages({ conversation, texts, greeting, leave }: MessagesProps) {
  const { transcript, desk, visitor } = conversation;
  const scroller = useRef<HTMLDivElement>(null);
  const [isAtEnd, setAtEnd] = useState(true);
  const isInSight = useIsInSight(scroller);
  const unsent = desk?.outbox.unseen ?? [];
  const shown: Shown[] = [
    { from: 'bot', text: greeting },
    ...(transcript?.messages ?? []),
    ...unsent.map((unsent) => ({ from: 'user' as const, text: unsent.content.text, unsent })),
  ];
  const isLive = transcript?.isLive && !transcript.error && visitor.user;
  const choices = (transcript?.status === 'bot' && shown.findLast((one) => !one.unsent?.isRefused)?.choices) || [];

  // It follows new messages only while the reader is at the end, or has just written.
  const latestWritten = unsent.at(-1)?.name;
  useLayoutEffect(() => void (latestWritten && setAtEnd(true)), [latestWritten]);
  useLayoutEffect(() => {
    if (!isAtEnd) return;
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
    if (isInSight) transcript?.markRead();
  });

  const deliveryOf = (message: Unsent<Written>) => (
    <Delivery
      message={message}
      texts={texts}
      onRetry={() =>
        leave(() =>
          message.error?.code === 'session_closed' ? conversation.startAgain() : desk?.outbox.retry(message),
        )
      }
      onEdit={desk?.drafts.get(BOX) ? undefined : () => leave(() => desk?.takeBack(message, BOX))}
      onDiscard={() => leave(() => desk?.outbox.delete(message.name))}
    />
  );
  return (
    <div class="history">
      <div
        class="scroller"
        ref={scroller}
        role="log"
        aria-label={texts.messages}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onScroll={({ currentTarget: box }) =>
          setAtEnd(box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX)
        }
      >
        {shown.map((message, index) => (
          <>
            {!!message.sequence && message.sequence === transcript?.newFrom && <p class="line new">{texts.new}</p>}
            <Bubble message={message} previous={shown[index - 1]} texts={texts}>
              {message.unsent && deliveryOf(message.unsent)}
            </Bubble>
          </>
        ))}
        {isLive && transcript.isAnswering && (
          <div class="bubble typing" role="img" aria-label={texts.typing}>
            <i />
            <i />
            <i />
          </div>
        )}
        {choices.length > 0 && (
          <fieldset class="choices" aria-label={texts.choices}>
            {choices.map((choice) => (
              <button
                type="button"
                // The second half of a double click must not answer the question that the first half brings.
                onClick={({ detail }) => detail < 2 && leave(() => conversation.send(choice))}
              >
                {choice}
              </button>
            ))}
          </fieldset>
        )}
      </div>
      {!isAtEnd && !!transcript?.unreadCount && (
        <button type="button" class="primary latest" onClick={() => setAtEnd(true)}>
          <Icon name="down" />
          {texts.latest}
        </button>
      )}
    </div>
  );
}
