import type { Session } from '../../client/index.ts';
import { TextBox } from '../../shared/text-box.tsx';
import { account } from '../account.ts';
import { Action, Actions } from '../parts/action.tsx';
import { ask } from '../parts/dialog.tsx';
import { useHoldOnShift } from '../parts/hold.ts';
import { Facts, Status } from '../parts/layout.tsx';
import { Loaded, useLoad } from '../parts/loading.tsx';
import { linkTo } from '../place.ts';
import { useDesk } from './desk.ts';
import { Messages } from './messages.tsx';
import { nameOf, REASONS, whereIs } from './words.ts';

/** A draft stays in its box when the chat goes to someone else, or ends. */
function ReplyBox({ session }: { session: Session }) {
  const desk = useDesk();
  const { id } = session;
  const text = desk.drafts.get(id)?.text ?? '';
  const isMine = desk.isMine(session);
  function send(event: SubmitEvent) {
    event.preventDefault();
    if (!isMine || !text.trim()) return;
    desk.outbox.add(id, { text });
    desk.drafts.delete(id);
  }
  if (!isMine && !text) return null;
  return (
    <>
      {!isMine && (
        <div class="banner" role="alert">
          <p class="grow">This chat is {whereIs(session)} now, so your draft cannot be sent. It is kept for you.</p>
          <Action run={() => void desk.drafts.delete(id)}>Discard draft</Action>
        </div>
      )}
      <form class="field reply" onSubmit={send}>
        <TextBox
          label="Write a reply…"
          value={text}
          onChange={(text) => desk.drafts.set(id, { text })}
          submitsOnEnter
          takesFocus
        />
        <button type="submit" class="primary" disabled={!isMine}>
          Send
        </button>
      </form>
    </>
  );
}

function Moves({ session }: { session: Session }) {
  const { id, status, agent } = session;
  const isMine = useDesk().isMine(session);
  useHoldOnShift([whereIs(session)]);
  const params = { session: id };
  async function claim() {
    await account.client.apply('POST /v1/sessions/:session/claim', { params, body: { force: !!agent } });
    return '';
  }
  async function end(move: 'release' | 'close') {
    await account.client.apply(`POST /v1/sessions/:session/${move}`, { params });
    return move === 'close' ? 'Closed the chat.' : 'Gave the chat back to the bot.';
  }
  const close = () =>
    ask({ title: 'Close this chat?', text: 'It cannot be opened again.', verb: 'Close', run: () => end('close') });
  const takeOver = (from: string) =>
    ask({
      title: `Take this chat from ${from}?`,
      text: 'They can no longer reply in it.',
      verb: 'Take over',
      run: claim,
    });
  if (status === 'closed') return null;
  return (
    <Actions>
      {isMine ? (
        <>
          <Action run={() => end('release')}>Back to the bot</Action>
          <Action run={close}>Close</Action>
        </>
      ) : (
        <Action look="primary" run={() => (agent ? takeOver(nameOf(agent)) : claim())}>
          {agent ? 'Take over' : 'Claim'}
        </Action>
      )}
    </Actions>
  );
}

const describeContext = ({ context }: Session) =>
  Object.entries(context)
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join(' · ');

export function Conversation({ id }: { id: string }) {
  const desk = useDesk();
  async function load() {
    const session = await account.client.call('GET /v1/sessions/:session', { params: { session: id } });
    await desk.loadHistory(id);
    return session;
  }
  const chat = useLoad(load, id, { channel: `session:${id}` });
  return (
    <section class="card conversation" aria-label="Conversation">
      <a class="back" href={linkTo('chats')}>
        All chats
      </a>
      <Loaded from={chat}>
        {(session) => (
          <>
            <div class="row">
              <h2>
                <bdi>{nameOf(session.user)}</bdi>
              </h2>
              <span class="status">
                <Status is={session.status}>{whereIs(session)}</Status>
              </span>
              <Moves session={session} />
            </div>
            <Facts
              of={{
                'User id': session.user.id,
                Reason: session.handoff && REASONS[session.handoff.reason],
                'From their page': describeContext(session),
              }}
            />
            <Messages session={session} />
            <ReplyBox session={session} />
          </>
        )}
      </Loaded>
    </section>
  );
}
