import { useState } from 'preact/hooks';
import { Avatar } from '../../shared/avatar.tsx';
import { Icon } from '../../shared/icon.tsx';
import { Menu } from '../../shared/menu.tsx';
import type { Unsent } from '../../shared/outbox.ts';
import { Time } from '../../shared/time.tsx';
import { UserText } from '../../shared/user-text.tsx';
import { Delivery, Failure, SignIn } from '../pieces.tsx';
import { isGuest } from '../visitor.ts';
import { copyLink, linkTo, openForm, toggleLike } from './actions.ts';
import { RowForm } from './forms.tsx';
import { OwnFields, Pictures } from './pictures.tsx';
import { isRemoved, type Row } from './threads.ts';
import { useView } from './view.ts';
import { TOP, type Written } from './writing.ts';

const LONG_LINES = 14;

/** `state` stands in the place of the time, for a comment that is not posted yet. */
export function Byline({ row, state }: { row: Row; state?: string }) {
  const { texts, formats } = useView();
  const { author, replyTo, status } = row;
  return (
    <div class="byline">
      <bdi class="name">{author?.name ?? texts.anonymous}</bdi>
      {row.isByOwner && <span class="badge accent">{texts.owner}</span>}
      {author?.badges.map((badge) => (
        <bdi class="badge">{badge}</bdi>
      ))}
      {isGuest(author) && <span class="badge">{texts.guest}</span>}
      {row.parentId !== null && row.parentId !== row.rootId && (
        <span class="reply-to">
          <Icon name="reply" />
          <span class="unseen">{texts.replyingTo}</span>
          <bdi>{replyTo ? (replyTo.name ?? texts.anonymous) : texts.removedComment}</bdi>
        </span>
      )}
      {state ? (
        <span>{state}</span>
      ) : (
        <a href={linkTo(row.id)}>
          <Time at={row.createdAt} formats={formats} />
        </a>
      )}
      {row.editedAt && <span>· {texts.edited}</span>}
      {row.isPinned && <span class="badge">{texts.pinned}</span>}
      {(status === 'held' || status === 'hidden') && (
        <span class="badge warning">
          <Icon name={status === 'held' ? 'clock' : 'alert'} />
          {texts[status]}
        </span>
      )}
    </div>
  );
}

function Actions({ row }: { row: Row }) {
  const { board, texts } = useView();
  const { user, mayWrite } = board.visitor;
  const { isLiked = false, likeCount } = row.liking ?? row;
  const isOwn = board.isOwn(row);
  const isVisible = row.status === 'visible';
  const isEditable = Date.now() - Date.parse(row.createdAt) < (board.about?.editWindowSeconds ?? 0) * 1000;
  const opens = (form: Row['form']) => () => openForm(board, row, form);
  return (
    <div class="actions">
      {isVisible && (
        <button
          type="button"
          class="quiet like"
          aria-pressed={isLiked}
          onClick={mayWrite ? () => void toggleLike(board, row) : opens('signIn')}
        >
          <Icon name="heart" />
          <span class="unseen">{texts.like} </span>
          {likeCount > 0 && likeCount.toLocaleString(texts.locale, { notation: 'compact' })}
        </button>
      )}
      {isVisible && !board.about?.isClosed && (
        <button type="button" class="quiet" onClick={opens(mayWrite ? 'reply' : 'signIn')}>
          {texts.reply}
        </button>
      )}
      {(row.status === 'held' || row.status === 'hidden') && <span class="hint">{texts.statusNotes[row.status]}</span>}
      <span class="note" role="status">
        {row.note && texts.notes[row.note]}
      </span>
      <Menu
        label={texts.more}
        items={[
          isOwn && isEditable && { label: texts.edit, run: opens('edit') },
          isVisible && { label: texts.copyLink, run: () => copyLink(board, row) },
          !isOwn && { label: texts.report, run: opens(user && !isGuest(user) ? 'report' : 'signIn') },
          isOwn && { label: texts.delete, isDangerous: true, run: opens('delete') },
        ]}
      />
    </div>
  );
}

export function Content({ row }: { row: Row }) {
  const { texts, focus } = useView();
  const [isExpanded, setExpanded] = useState(false);
  const { text: given, attachments } = row.edited ?? row;
  const text = given ?? '';
  const isClamped = !isExpanded && text.split('\n').length > LONG_LINES;
  function expand() {
    focus(row);
    setExpanded(true);
  }
  return (
    <>
      <OwnFields row={row} />
      {text.trim() !== '' && <UserText text={text} isClamped={isClamped} />}
      {isClamped && (
        <button type="button" class="quiet expand" onClick={expand}>
          {texts.readMore}
        </button>
      )}
      <Pictures pictures={attachments} />
    </>
  );
}

export function Comment({ row }: { row: Row }) {
  const { board, texts } = useView();
  return (
    <article
      class={row.id === board.linkedId ? 'comment linked' : 'comment'}
      data-id={row.id}
      tabIndex={-1}
      aria-busy={row.edited !== undefined}
      style={{ minHeight: row.heightPx && `${row.heightPx}px` }}
    >
      <Avatar person={row.author} />
      <div class="content">
        {isRemoved(row) ? <p class="removed">{texts.removed}</p> : <Byline row={row} />}
        {!isRemoved(row) && row.form !== 'edit' && (
          <>
            <Content row={row} />
            <Actions row={row} />
          </>
        )}
        <Failure error={row.error} texts={texts} />
        <RowForm row={row} />
      </div>
    </article>
  );
}

export function UnsentComment({ message }: { message: Unsent<Written> }) {
  const { board, texts, focus } = useView();
  const { writing, visitor, threads } = board;
  const row = writing.sketch(message);
  const leave = (then: () => void) => () => {
    focus(threads.byId(row.parentId ?? undefined));
    then();
  };
  return (
    <article class="comment unsent" aria-busy={!message.error}>
      <Avatar person={row.author} />
      <div class="content">
        <Byline row={row} state={message.isRefused ? texts.notPosted : texts.sending} />
        <Content row={row} />
        <Delivery
          message={message}
          texts={texts}
          onRetry={leave(() => writing.retry(message))}
          onEdit={writing.desk.drafts.get(writing.boxFor(message)) ? undefined : leave(() => writing.takeBack(message))}
          onDiscard={leave(() => writing.desk.outbox.delete(message.name))}
        />
        {message.place !== TOP && !visitor.mayWrite && (
          <SignIn visitor={visitor} texts={texts} prompt={texts.signInPrompt} />
        )}
      </div>
    </article>
  );
}
