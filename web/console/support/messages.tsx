// A chat's history, followed by the replies that are still on their way.
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type ChatMessage, HubbubError, type Session } from '../../client/index.ts';
import { OutsideLink, UserText } from '../../shared/user-text.tsx';
import { Action, Actions } from '../parts/action.tsx';
import { describeError } from '../parts/errors.ts';
import { Ago } from '../parts/format.tsx';
import { Failure } from '../parts/layout.tsx';
import { type Reply, useDesk } from './desk.ts';
import { nameOf } from './words.ts';

const NEAR_END_PX = 80;

function Message({ from, author, status, text, attachments, createdAt }: ChatMessage) {
  if (status === 'taken_over') {
    return (
      <p class="line muted small">
        <bdi>{author ? nameOf(author) : 'Another agent'}</bdi> took over this chat · <Ago at={createdAt} />
      </p>
    );
  }
  return (
    <div class={`message ${from}`}>
      <span class="muted small">
        <bdi>{author ? nameOf(author) : 'Bot'}</bdi> · <Ago at={createdAt} />{' '}
        {status === 'uncertain' && <span class="badge warning">may have happened</span>}
      </span>
      <div class="bubble">
        <UserText text={text} />
        {attachments.map(({ title, url }) => (
          <p key={url}>
            <OutsideLink href={url}>{title}</OutsideLink>
          </p>
        ))}
      </div>
    </div>
  );
}

function UnsentReply({ reply, mayRetry }: { reply: Reply; mayRetry: boolean }) {
  const { outbox, drafts } = useDesk();
  const { name, place, content, isRefused } = reply;
  const error = reply.error && new HubbubError(reply.error.code, reply.error.message, reply.error);
  const mayHaveArrived = reply.lookalikes !== undefined;
  function edit() {
    drafts.set(place, { text: [content.text, drafts.get(place)?.text ?? []].flat().join('\n') });
    outbox.delete(name);
  }
  return (
    <div class="message unsent">
      <span class="muted small">
        {isRefused ? 'Not sent' : error ? `Still trying. ${describeError(error)}` : 'Sending…'}
      </span>
      <div class="bubble">
        <UserText text={content.text} />
      </div>
      {isRefused && (
        <>
          <Failure error={error} />
          <Actions>
            {mayRetry && <Action run={() => void outbox.retry(reply)}>Try again</Action>}
            {!mayHaveArrived && <Action run={() => void edit()}>Edit</Action>}
            <Action look="dangerous" run={() => void outbox.delete(name)}>
              Discard
            </Action>
          </Actions>
        </>
      )}
    </div>
  );
}

export function Messages({ session }: { session: Session }) {
  const desk = useDesk();
  const log = useRef<HTMLDivElement>(null);
  const [isAtEnd, setAtEnd] = useState(true);
  const messages = desk.historyOf(session.id);
  const replies = desk.outbox.unseen.filter(({ place }) => place === session.id);
  const shape = [messages.length, ...replies.map(({ isRefused }) => !!isRefused)].join();
  const toEnd = () => log.current?.scrollTo(0, log.current.scrollHeight);
  useLayoutEffect(() => {
    if (!log.current || !isAtEnd) return;
    // It reports once at the start, and again when a growing reply or a phone's keyboard takes room.
    const observer = new ResizeObserver(toEnd);
    observer.observe(log.current);
    return () => observer.disconnect();
  }, [shape, isAtEnd]);

  const hasNews = desk.hasNews(session);
  useEffect(() => {
    const look = () => isAtEnd && hasNews && !document.hidden && desk.markRead(session, messages.at(-1)?.sequence ?? 0);
    look();
    document.addEventListener('visibilitychange', look);
    return () => document.removeEventListener('visibilitychange', look);
  }, [desk, session, messages, isAtEnd, hasNews]);

  return (
    <>
      <div
        ref={log}
        class="messages"
        role="log"
        aria-label="Messages"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          setAtEnd(scrollHeight - scrollTop - clientHeight < NEAR_END_PX)
        }
      >
        {messages.map((message) => (
          <Message key={message.id} {...message} />
        ))}
        {replies.map((reply) => (
          <UnsentReply key={reply.name} reply={reply} mayRetry={desk.isMine(session)} />
        ))}
      </div>
      {!isAtEnd && (hasNews || replies.length > 0) && (
        <button type="button" onClick={toEnd}>
          Show the latest messages
        </button>
      )}
    </>
  );
}
