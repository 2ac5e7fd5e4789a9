import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChatMessage } from '../../client/index.ts';
import { Icon } from '../../shared/icon.tsx';
import { OutsideLink, UserText } from '../../shared/user-text.tsx';
import type { Conversation } from './conversation.ts';
import type { Texts } from './texts.ts';

const NEAR_END_PX = 48;

type Shown = Pick<ChatMessage, 'from' | 'text'> & Partial<ChatMessage>;

function Bubble({ message, previous, texts }: { message: Shown; previous?: Shown; texts: Texts }) {
  const { from, author, text, attachments = [], sequence } = message;
  const startsRun = previous?.from !== from || previous.author?.id !== author?.id;
  const name = from === 'user' ? texts.you : (author?.name ?? texts[from]);
  return (
    <div class={`message from-${from}`} data-sending={from === 'user' && !sequence ? '' : undefined}>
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
    </div>
  );
}

interface MessagesProps {
  conversation: Conversation;
  texts: Texts;
  greeting: string;
  onChoose(choice: string): void;
}

export function Messages({ conversation, texts, greeting, onChoose }: MessagesProps) {
  const { messages, outgoing, session, unreadCount } = conversation;
  const scroller = useRef<HTMLDivElement>(null);
  const [isAtEnd, setAtEnd] = useState(true);
  const shown: Shown[] = [
    { from: 'bot', text: greeting },
    ...messages,
    ...outgoing.map(({ text }) => ({ from: 'user' as const, text })),
  ];
  const last = shown.at(-1) as Shown;
  const isWithBot = session?.status === 'bot';

  // It follows new messages only while the reader is at the end, or has just written.
  useLayoutEffect(() => {
    if (!isAtEnd && outgoing.length === 0) return;
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
    conversation.unreadCount = 0;
  });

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
          <Bubble message={message} previous={shown[index - 1]} texts={texts} />
        ))}
        {isWithBot && last.from === 'user' && (
          <div class="bubble typing" role="img" aria-label={texts.typing}>
            <i />
            <i />
            <i />
          </div>
        )}
        {isWithBot && !!last.choices?.length && (
          <fieldset class="choices" aria-label={texts.choices}>
            {last.choices.map((choice) => (
              <button type="button" onClick={() => onChoose(choice)}>
                {choice}
              </button>
            ))}
          </fieldset>
        )}
      </div>
      {!isAtEnd && unreadCount > 0 && (
        <button type="button" class="primary latest" onClick={() => setAtEnd(true)}>
          <Icon name="down" />
          {texts.latest}
        </button>
      )}
    </div>
  );
}
