import { Avatar } from '../../shared/avatar.tsx';
import { Icon } from '../../shared/icon.tsx';
import type { Unsent } from '../../shared/outbox.ts';
import { useStore } from '../../shared/store.ts';
import { Failure, SignIn } from '../pieces.tsx';
import { Comment, UnsentComment } from './comment.tsx';
import { Composer } from './composer.tsx';
import { SORTS } from './reads.ts';
import { Results, SearchBox } from './results.tsx';
import { type Thread, unshownCount } from './threads.ts';
import { useView } from './view.ts';
import { commentAt, TOP, type Written } from './writing.ts';

function LoadFailure({ at }: { at: 'top' | 'end' | 'link' }) {
  const { board, texts } = useView();
  const { failure, visitor } = board;
  if (failure?.at !== at) return null;
  if ((failure.error as { status?: number }).status === 401 && !visitor.user)
    return <SignIn visitor={visitor} texts={texts} prompt={texts.signInPrompt} />;
  return (
    <div class="load-failure" data-at={at} tabIndex={-1}>
      <Failure error={failure.error} texts={texts} onRetry={failure.retry} />
    </div>
  );
}

function ThreadItem({ thread, unsent }: { thread: Thread; unsent: Unsent<Written>[] }) {
  const { board, texts, focus } = useView();
  const { root, replies } = thread;
  const unshown = unshownCount(thread);
  async function loadReplies() {
    if (thread.isLoading) return;
    const before = new Set(replies);
    await board.loadReplies(thread);
    if (!thread.error) focus(thread.replies.find((row) => !before.has(row)) ?? root);
  }
  return (
    <li class="thread">
      <Comment row={root} />
      {replies.length + unsent.length > 0 && (
        <ol class="replies">
          {replies.map((row) => (
            <li key={row.id}>
              <Comment row={row} />
            </li>
          ))}
          {unsent.map((message) => (
            <li key={message.name}>
              <UnsentComment message={message} />
            </li>
          ))}
        </ol>
      )}
      <Failure error={thread.error} texts={texts} />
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
  const { search } = board;
  const count = board.about?.commentCount;
  const hasComments = board.threads.list.length > 0;
  return (
    <div class="top">
      <h2 tabIndex={-1}>{count ? texts.heading(count) : texts.comments}</h2>
      {hasComments && !search.words && (
        <fieldset class="sorts" aria-label={texts.sortBy}>
          {SORTS.map((sort) => (
            <button
              type="button"
              class="quiet"
              aria-pressed={sort === (board.nextSort ?? board.sort)}
              onClick={() => void board.reload(sort)}
            >
              {texts.sorts[sort]}
            </button>
          ))}
        </fieldset>
      )}
      {(hasComments || search.isOpen) && (
        <button
          type="button"
          class="quiet find"
          aria-label={texts.searchComments}
          aria-expanded={search.isOpen}
          onClick={() => search.toggle()}
        >
          <Icon name={search.isOpen ? 'close' : 'search'} />
        </button>
      )}
    </div>
  );
}

function NewComment() {
  const { board, texts } = useView();
  const { visitor, writing } = board;
  // Whatever happens, what was written stays in sight.
  const hasText = writing.desk.drafts.get(TOP) !== undefined || writing.uploads.at(TOP).length > 0;
  if (board.about?.isClosed && !hasText) return <p class="sign-in">{texts.errors.target_closed}</p>;
  if (!visitor.mayWrite && !hasText) return <SignIn visitor={visitor} texts={texts} prompt={texts.signInPrompt} />;
  return (
    <div class="writing">
      <Avatar person={visitor.user} />
      <Composer place={TOP} label={texts.write} action={texts.post} onSubmit={() => writing.post()} />
    </div>
  );
}

function List() {
  const { board, texts, focus } = useView();
  const { list, fresh, overflowCount } = board.threads;
  const unsentByRoot = new Map<string | undefined, Unsent<Written>[]>();
  for (const message of board.writing.desk.outbox.unseen) {
    const rootId = board.threads.byId(commentAt(message.place))?.rootId;
    unsentByRoot.set(rootId, [...(unsentByRoot.get(rootId) ?? []), message]);
  }
  const unsent = unsentByRoot.get(undefined)?.reverse() ?? [];
  async function showFresh() {
    await board.showFresh();
    focus(board.failure ? undefined : board.threads.list[0]?.root);
  }
  async function loadMore() {
    if (board.isLoading) return;
    const { length } = list;
    await board.loadMore();
    if (!board.failure) focus(board.threads.list[length]?.root ?? board.threads.list.at(-1)?.root);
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
      <LoadFailure at="link" />
      {list.length + unsent.length === 0 && (
        <p class="empty">
          <Icon name="chat" />
          <strong>{texts.empty}</strong>
          {!board.about?.isClosed && texts.emptyHint}
        </p>
      )}
      <ol>
        {unsent.map((message) => (
          <li key={message.name} class="thread">
            <UnsentComment message={message} />
          </li>
        ))}
        {list.map((thread) => (
          <ThreadItem key={thread.root.id} thread={thread} unsent={unsentByRoot.get(thread.root.id) ?? []} />
        ))}
      </ol>
      <LoadFailure at="end" />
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
  const { about, failure, search, announcement } = board;
  useStore(board);
  return (
    <section class="widget" lang={texts.locale} aria-label={texts.comments}>
      <Header />
      <LoadFailure at="top" />
      {search.isOpen && <SearchBox />}
      {search.words && <Results />}
      {about && !search.words && (
        <>
          <NewComment />
          <List />
        </>
      )}
      {!about && !failure && <p class="empty">{texts.loading}</p>}
      <p class="unseen" role="status">
        {announcement && texts.notes[announcement]}
      </p>
    </section>
  );
}
