import { useState } from 'preact/hooks';
import { Avatar } from '../../shared/avatar.tsx';
import { Icon } from '../../shared/icon.tsx';
import { Menu } from '../../shared/menu.tsx';
import { ErrorNotice } from '../../shared/notice.tsx';
import { Time } from '../../shared/time.tsx';
import { UserText } from '../../shared/user-text.tsx';
import { describeError } from '../texts.ts';
import { isGuest } from '../visitor.ts';
import { copyLink, linkTo, openForm, toggleLike } from './actions.ts';
import { RowForm } from './forms.tsx';
import { isRemoved, type Row } from './threads.ts';
import { useView } from './view.ts';

const LONG_LINES = 14;

function Byline({ row }: { row: Row }) {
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
      {replyTo && row.parentId !== row.rootId && (
        <span class="reply-to">
          <Icon name="reply" />
          <span class="unseen">{texts.replyingTo}</span>
          <bdi>{replyTo.name ?? texts.anonymous}</bdi>
        </span>
      )}
      {row.isSending ? (
        <span>{texts.sending}</span>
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
  const { user, mayBeGuest } = board.visitor;
  const { isLiked = false, likeCount } = row.liking ?? row;
  const isOwn = board.isOwn(row);
  const isVisible = row.status === 'visible';
  const mayWrite = user !== undefined || mayBeGuest;
  const isEditable = Date.now() - Date.parse(row.createdAt) < (board.about?.editWindowSeconds ?? 0) * 1000;
  const opens = (form: Row['form']) => () => openForm(board, row, form);
  return (
    <div class="actions" inert={row.isSending}>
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
      {row.status === 'held' && <span class="hint">{texts.heldNote}</span>}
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

function Body({ row }: { row: Row }) {
  const { texts, focus } = useView();
  const [isExpanded, setExpanded] = useState(false);
  const text = row.newText ?? row.text ?? '';
  const isClamped = !isExpanded && text.split('\n').length > LONG_LINES;
  function expand() {
    focus(row);
    setExpanded(true);
  }
  return (
    <>
      <UserText text={text} isClamped={isClamped} />
      {isClamped && (
        <button type="button" class="quiet expand" onClick={expand}>
          {texts.readMore}
        </button>
      )}
      <Actions row={row} />
    </>
  );
}

export function Comment({ row }: { row: Row }) {
  const { board, texts } = useView();
  return (
    <article
      class={row.id === board.linkedId ? 'comment linked' : 'comment'}
      data-key={row.key}
      tabIndex={-1}
      aria-busy={row.isSending || row.newText !== undefined}
      style={{ minHeight: row.heightPx && `${row.heightPx}px` }}
    >
      <Avatar person={row.author} />
      <div class="content">
        {isRemoved(row) ? <p class="removed">{texts.removed}</p> : <Byline row={row} />}
        {!isRemoved(row) && row.form !== 'edit' && <Body row={row} />}
        {!!row.error && <ErrorNotice>{describeError(texts, row.error)}</ErrorNotice>}
        <RowForm row={row} />
      </div>
    </article>
  );
}
