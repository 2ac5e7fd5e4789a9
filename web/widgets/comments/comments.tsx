import { Avatar } from '../../shared/avatar.tsx';
import { Icon } from '../../shared/icon.tsx';
import { ErrorNotice } from '../../shared/notice.tsx';
import { useStore } from '../../shared/store.ts';
import { SignIn } from '../pieces.tsx';
import { describeError } from '../texts.ts';
import { post } from './actions.ts';
import { Comment } from './comment.tsx';
import { Composer } from './composer.tsx';
import { SORTS } from './reads.ts';
import { type Thread, unshownCount } from './threads.ts';
import { useView } from './view.ts';

function ThreadItem({ thread }: { thread: Thread }) {
  const { board, texts, focus } = useView();
  const { root, replies } = thread;
  const unshown = unshownCount(thread);
  async function loadReplies() {
    if (thread.isLoading) return;
    const before = new Set(replies);
    await board.loadReplies(thread);
    focus(thread.replies.find((row) => !before.has(row)) ?? root);
  }
  return (
    <li class="thread">
      <Comment row={root} />
      {replies.length > 0 && (
        <ol class="replies">
          {replies.map((row) => (
            <li key={row.key}>
              <Comment row={row} />
            </li>
          ))}
        </ol>
      )}
      {unshown > 0 && (
        <button type="button" class="quiet expand more-replies" onClick={() => void loadReplies()}>
          <Icon name="down" />
          {thread.isLoading ? texts.loading : texts[replies.length > 0 ? 'moreReplies' : 'replies'](unshown)}
        </button>
      )}
    </li>
  );
}

function Header() {
  const { board, texts } = useView();
  const count = board.about?.commentCount;
  return (
    <div class="top">
      <h2 tabIndex={-1}>{count ? texts.heading(count) : texts.comments}</h2>
      {board.threads.list.length > 0 && (
        <fieldset class="sorts" aria-label={texts.sortBy}>
          {SORTS.map((sort) => (
            <button
              type="button"
              class="quiet"
              aria-pressed={sort === board.sort}
              onClick={() => void board.reload(sort)}
            >
              {texts.sorts[sort]}
            </button>
          ))}
        </fieldset>
      )}
    </div>
  );
}

function Writing() {
  const { board, texts } = useView();
  const { visitor, draft } = board;
  // Whatever happens, what was written stays in sight.
  const hasText = draft.text !== '';
  if (board.about?.isClosed && !hasText) return <p class="sign-in">{texts.errors.target_closed}</p>;
  if (!visitor.user && !visitor.mayBeGuest && !hasText)
    return <SignIn visitor={visitor} texts={texts} prompt={texts.signInPrompt} />;
  return (
    <div class="writing">
      <Avatar person={visitor.user} />
      <Composer draft={draft} label={texts.write} action={texts.post} onSubmit={() => void post(board)} />
    </div>
  );
}

function List() {
  const { board, texts, focus } = useView();
  const { list, fresh, overflowCount } = board.threads;
  async function showFresh() {
    await board.showFresh();
    focus(board.threads.list[0]?.root);
  }
  async function loadMore() {
    if (board.isLoading) return;
    const { length } = list;
    await board.loadMore();
    if (!board.error) focus(board.threads.list[length]?.root ?? board.threads.list.at(-1)?.root);
  }
  return (
    <div class="list">
      <div class="floating" role="status">
        {!board.isLive && <span class="offline">{texts.reconnecting}</span>}
      </div>
      <div class="floating">
        {board.isLive && fresh.length > 0 && (
          <button type="button" class="primary" onClick={() => void showFresh()}>
            <Icon name="arrowUp" />
            {texts.fresh(fresh.length + overflowCount)}
          </button>
        )}
      </div>
      {list.length === 0 && (
        <p class="empty">
          <Icon name="chat" />
          <strong>{texts.empty}</strong>
          {!board.about?.isClosed && texts.emptyHint}
        </p>
      )}
      <ol>
        {list.map((thread) => (
          <ThreadItem key={thread.root.key} thread={thread} />
        ))}
      </ol>
      {board.nextCursor !== null && (
        <button type="button" class="more" onClick={() => void loadMore()}>
          {board.isLoading ? texts.loading : texts.moreComments}
        </button>
      )}
    </div>
  );
}

export function Comments() {
  const { board, texts } = useView();
  const { about, error, announcement } = board;
  useStore(board);
  useStore(board.visitor);
  return (
    <section class="widget" lang={texts.locale} aria-label={texts.comments}>
      <Header />
      {about && <Writing />}
      {!!error && (
        <div class="failure">
          <ErrorNotice>{describeError(texts, error)}</ErrorNotice>
          <button type="button" onClick={() => void board.reload()}>
            {texts.tryAgain}
          </button>
        </div>
      )}
      {about ? <List /> : !error && <p class="empty">{texts.loading}</p>}
      <p class="unseen" role="status">
        {announcement && texts.notes[announcement]}
      </p>
    </section>
  );
}
