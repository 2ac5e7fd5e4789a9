import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type ChatMessage, HubbubError, type Session } from '../../client/index.ts';
import { TextBox } from '../../shared/text-box.tsx';
import { OutsideLink, UserText } from '../../shared/user-text.tsx';
import { account } from '../account.ts';
import { Action, ask } from '../parts/feedback.tsx';
import { Ago } from '../parts/format.tsx';
import { Facts, Failure, Status } from '../parts/layout.tsx';
import { Loaded, useLoad } from '../parts/loading.tsx';
import { linkTo } from '../place.ts';

const NEAR_END_PX = 80;

export const REASONS = {
  requested: 'Asked for a person',
  misunderstood: 'Not understood',
  failure: 'The bot failed',
  sentiment: 'Seems upset',
  takeover: 'Taken over',
};

export const nameOf = ({ id, name }: Session['user']): string => name ?? id;

/** Any event on the session's channel fetches the session, and the messages that are new. */
function useConversation(id: string) {
  const known = useRef<ChatMessage[]>([]);
  const loading = useLoad(async () => {
    const params = { session: id };
    const messages = [...known.current];
    const query = { limit: 100, after: messages.at(-1)?.sequence };
    const session = await account.client.call('GET /v1/sessions/:session', { params });
    for await (const each of account.client.items('GET /v1/sessions/:session/messages', { params, query }))
      messages.push(each);
    known.current = messages;
    return { session, messages };
  });
  const { reload } = loading;
  useEffect(() => account.client.subscribe(`session:${id}`, { onEvents: reload, onReload: reload }), [id, reload]);
  return loading;
}

function Messages({ messages }: { messages: ChatMessage[] }) {
  const log = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    const box = log.current;
    if (!box || messages.length === 0) return;
    // It reports once at the start, and again when a growing reply or a phone's keyboard takes room.
    const observer = new ResizeObserver(() => isAtEnd.current && box.scrollTo(0, box.scrollHeight));
    observer.observe(box);
    return () => observer.disconnect();
  }, [messages.length]);
  return (
    <div
      ref={log}
      class="messages"
      role="log"
      aria-label="Messages"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
      }}
    >
      {messages.map(({ id, from, author, text, attachments, createdAt }) => (
        <div key={id} class={`message ${from}`}>
          <span class="muted small">
            <bdi>{author ? nameOf(author) : 'Bot'}</bdi> · <Ago at={createdAt} />
          </span>
          <div>
            <UserText text={text} />
            {attachments.map(({ title, url }) => (
              <p key={url}>
                <OutsideLink href={url}>{title}</OutsideLink>
              </p>
            ))}
          </div>
        </div>
      ))}
    </div>
  );
}

function Reply({ session }: { session: string }) {
  const [text, setText] = useState('');
  const [error, setError] = useState<unknown>();
  const sending = useRef(Promise.resolve());
  /** Of a message that may have got through, so that sending it again cannot double it. */
  const unsure = useRef<{ text: string; key?: string }>(undefined);

  async function deliver(text: string) {
    const idempotencyKey = unsure.current?.text === text ? unsure.current.key : undefined;
    unsure.current = undefined;
    try {
      await account.client.apply('POST /v1/sessions/:session/messages', {
        params: { session },
        body: { text },
        idempotencyKey,
      });
    } catch (error) {
      if (error instanceof HubbubError) unsure.current = { text, key: error.idempotencyKey };
      setError(error);
      setText((typedSince) => (typedSince ? `${text}\n${typedSince}` : text));
    }
  }
  function send(event: SubmitEvent) {
    event.preventDefault();
    if (!text.trim()) return;
    setText('');
    setError(undefined);
    sending.current = sending.current.then(() => deliver(text));
  }
  return (
    <>
      <Failure error={error} />
      <form class="field reply" onSubmit={send}>
        <TextBox label="Write a reply…" value={text} onChange={setText} submitsOnEnter takesFocus />
        <button type="submit" class="primary">
          Send
        </button>
      </form>
    </>
  );
}

function Moves({ id, status, agent }: Session) {
  const params = { session: id };
  async function claim() {
    const question = agent && {
      title: `Take this chat from ${nameOf(agent)}?`,
      text: 'They can no longer reply in it.',
      verb: 'Take over',
    };
    if (question && !(await ask(question))) return;
    await account.client.apply('POST /v1/sessions/:session/claim', { params, body: { force: !!agent } });
    return undefined;
  }
  async function end(move: 'release' | 'close') {
    if (
      move === 'close' &&
      !(await ask({ title: 'Close this chat?', text: 'It cannot be opened again.', verb: 'Close' }))
    )
      return;
    await account.client.apply(`POST /v1/sessions/:session/${move}`, { params });
    return move === 'close' ? 'Closed the chat.' : 'Gave the chat back to the bot.';
  }
  if (status === 'closed') return null;
  return agent && agent.id === account.about?.user.id ? (
    <>
      <Action run={() => end('release')}>Back to the bot</Action>
      <Action run={() => end('close')}>Close</Action>
    </>
  ) : (
    <Action look="primary" run={claim}>
      {agent ? 'Take over' : 'Claim'}
    </Action>
  );
}

export function Conversation({ id }: { id: string }) {
  return (
    <section class="card conversation" aria-label="Conversation">
      <a class="back" href={linkTo('chats')}>
        All chats
      </a>
      <Loaded from={useConversation(id)}>
        {({ session, messages }) => {
          const { user, status, agent, handoff, context } = session;
          const shownContext = Object.entries(context).map(([name, value]) => [
            name,
            typeof value === 'string' ? value : JSON.stringify(value),
          ]);
          return (
            <>
              <div class="row">
                <h2>
                  <bdi>{nameOf(user)}</bdi>
                </h2>
                <span class="status">
                  <Status is={status}>
                    {
                      {
                        bot: 'with the bot',
                        waiting: 'waiting',
                        closed: 'closed',
                        agent: agent && `with ${nameOf(agent)}`,
                      }[status]
                    }
                  </Status>
                </span>
                <div class="row">
                  <Moves {...session} />
                </div>
              </div>
              <Facts
                of={{
                  'User id': user.id,
                  Reason: handoff && REASONS[handoff.reason],
                  'From their page': shownContext.map((pair) => pair.join(': ')).join(' · '),
                }}
              />
              <Messages messages={messages} />
              {status === 'agent' && agent?.id === account.about?.user.id && <Reply session={id} />}
            </>
          );
        }}
      </Loaded>
    </section>
  );
}
