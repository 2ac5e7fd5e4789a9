import type { Session } from '../../client/index.ts';
import { Avatar } from '../../shared/avatar.tsx';
import { account } from '../account.ts';
import { Ago } from '../parts/format.tsx';
import { Empty } from '../parts/layout.tsx';
import { Loaded, type Loading, usePages } from '../parts/loading.tsx';
import { linkTo, type Query } from '../place.ts';
import { Conversation } from './conversation.tsx';
import { QUEUE, useDesk } from './desk.ts';
import { nameOf, REASONS, whereIs } from './words.ts';

function Mark({ chat }: { chat: Session }) {
  const desk = useDesk();
  if (desk.hasRefused(chat)) return <span class="badge danger">Not sent</span>;
  const isTaken = chat.status === 'agent' && !desk.isMine(chat);
  if (desk.hasNews(chat)) return <span class="badge news">{isTaken ? 'Taken over' : 'Unread'}</span>;
  if (desk.drafts.get(chat.id)) return <span class="badge">Draft</span>;
  return desk.unfinished.includes(chat.id) ? <span class="badge warning">Sending</span> : null;
}

interface ListProps {
  title: string;
  from: Pick<Loading<Session[]>, 'value' | 'error'>;
  isListed(chat: Session): boolean;
  openId: string | undefined;
}

const List = ({ title, from, isListed, openId }: ListProps) => (
  <section aria-label={title}>
    <h2>{title}</h2>
    <Loaded from={{ ...from, value: from.value?.filter(isListed) }} empty={<p class="muted small">None</p>}>
      {(chats) => (
        <ul>
          {chats.map((chat) => (
            <li key={chat.id}>
              <a href={linkTo('chats', { id: chat.id })} aria-current={chat.id === openId}>
                <Avatar person={chat.user} />
                <span class="grow">
                  <bdi class="cut author">{nameOf(chat.user)}</bdi>
                  <span class="cut muted small">
                    {chat.status === 'waiting' && chat.handoff ? REASONS[chat.handoff.reason] : whereIs(chat)}
                    {chat.handoff && (
                      <>
                        {' '}
                        · <Ago at={chat.handoff.at} />
                      </>
                    )}
                  </span>
                </span>
                <Mark chat={chat} />
              </a>
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  </section>
);

const useQueue = (status: 'waiting' | 'agent') =>
  usePages((page) => account.client.call('GET /v1/support/queue', { query: { status, ...page } }), status, QUEUE);

export function Chats({ query: { id } }: { query: Query }) {
  const desk = useDesk();
  const [waiting, claimed] = [useQueue('waiting'), useQueue('agent')];
  const own = { value: desk.chats.value, error: desk.chats.error };
  const isLeft = (chat: Session) => !desk.isMine(chat) && (desk.hasNews(chat) || desk.unfinished.includes(chat.id));
  return (
    <div class={id ? 'chats has-open' : 'chats'}>
      <div class="card sessions">
        <List title="Mine" from={own} isListed={(chat) => desk.isMine(chat)} openId={id} />
        {own.value?.some(isLeft) && <List title="No longer mine" from={own} isListed={isLeft} openId={id} />}
        <List title="Waiting" from={waiting} isListed={() => true} openId={id} />
        <List title="With others" from={claimed} isListed={(chat) => !desk.isMine(chat) && !isLeft(chat)} openId={id} />
      </div>
      {id ? (
        <Conversation key={id} id={id} />
      ) : (
        <Empty title="Choose a chat">When the bot hands a customer over, they appear under Waiting.</Empty>
      )}
    </div>
  );
}
