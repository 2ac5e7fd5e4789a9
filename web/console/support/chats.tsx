import { useEffect } from 'preact/hooks';
import type { Session } from '../../client/index.ts';
import { Avatar } from '../../shared/avatar.tsx';
import { account } from '../account.ts';
import { Ago } from '../parts/format.tsx';
import { Empty } from '../parts/layout.tsx';
import { Loaded, usePages } from '../parts/loading.tsx';
import { linkTo, type Query } from '../place.ts';
import { Conversation, nameOf, REASONS } from './conversation.tsx';

/** The queue's channel says when to load. This only mends a load that failed. */
const RELOAD_MS = 15_000;
const MERGE_MS = 300;

interface QueueProps {
  title: string;
  filter: { status: 'waiting' | 'agent'; agent?: string };
  openId: string | undefined;
  isListed?(session: Session): boolean;
}

function Sessions({ title, filter, openId, isListed = () => true }: QueueProps) {
  const load = (page: object) => account.client.call('GET /v1/support/queue', { query: { ...filter, ...page } });
  const { value, ...sessions } = usePages(load, filter, RELOAD_MS);
  useEffect(() => {
    let timer: number | undefined;
    function reloadSoon() {
      timer ??= setTimeout(() => {
        timer = undefined;
        sessions.reload();
      }, MERGE_MS);
    }
    const unsubscribe = account.client.subscribe('support:queue', { onEvents: reloadSoon, onReload: reloadSoon });
    return () => {
      clearTimeout(timer);
      unsubscribe();
    };
  }, [sessions.reload]);
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <Loaded from={{ ...sessions, value: value?.filter(isListed) }} empty={<p class="muted small">None</p>}>
        {(items) => (
          <ul>
            {items.map(({ id, user, agent, handoff }) => (
              <li key={id}>
                <a href={linkTo('chats', { id })} aria-current={id === openId}>
                  <Avatar person={user} />
                  <span class="grow">
                    <bdi class="cut author">{nameOf(user)}</bdi>
                    <span class="cut muted small">
                      {agent ? `With ${nameOf(agent)}` : handoff && REASONS[handoff.reason]}
                      {handoff && (
                        <>
                          {' '}
                          · <Ago at={handoff.at} />
                        </>
                      )}
                    </span>
                  </span>
                </a>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </section>
  );
}

export function Chats({ query: { id } }: { query: Query }) {
  const me = account.about?.user.id;
  return (
    <div class={id ? 'chats has-open' : 'chats'}>
      <div class="card sessions">
        <Sessions title="Waiting" filter={{ status: 'waiting' }} openId={id} />
        <Sessions title="Mine" filter={{ status: 'agent', agent: me }} openId={id} />
        <Sessions
          title="With others"
          filter={{ status: 'agent' }}
          openId={id}
          isListed={({ agent }) => agent?.id !== me}
        />
      </div>
      {id ? (
        <Conversation key={id} id={id} />
      ) : (
        <Empty title="Choose a chat">When the bot hands a customer over, they appear under Waiting.</Empty>
      )}
    </div>
  );
}
