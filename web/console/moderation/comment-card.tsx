import { useState } from 'preact/hooks';
import type { ItemOf } from '../../client/index.ts';
import { Avatar } from '../../shared/avatar.tsx';
import { safeUrl } from '../../shared/plain-text.ts';
import { OutsideLink, UserText } from '../../shared/user-text.tsx';
import { account } from '../account.ts';
import { Action, Actions, type Done } from '../parts/action.tsx';
import { Ago, counted } from '../parts/format.tsx';
import { Folded, Status } from '../parts/layout.tsx';
import { Loaded, usePages } from '../parts/loading.tsx';
import { linkTo } from '../place.ts';
import { BanAuthor } from './banning.tsx';
import { PersonLink } from './people.tsx';
import { Pictures } from './pictures.tsx';

export type Reviewed = ItemOf<'GET /v1/moderation/queue'>;
export type Decision = 'approve' | 'reject';

const HOLDS: Record<string, string> = {
  words: 'listed word',
  approval: 'needs approval',
  flagged: 'flagged by the check',
  unchecked: 'could not be checked',
  checking: 'being checked',
  picture: 'has a picture',
  rate: 'busy target',
  target: 'waiting for its target',
};

function Reports({ id }: { id: string }) {
  const load = (query: object) =>
    account.client.call('GET /v1/moderation/comments/:id/reports', { params: { id }, query });
  return (
    <Loaded from={usePages(load, id)}>
      {(reports) => (
        <ul class="reports">
          {reports.map(({ userId, reason, at }) => (
            <li key={userId}>
              <UserText text={reason} />
              <span class="muted small">
                <bdi>{userId}</bdi>, <Ago at={at} />
              </span>
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

const Parent = ({ id, author, text, status }: NonNullable<Reviewed['parent']>) => (
  <blockquote class="parent muted small">
    <p>
      <a href={linkTo('search', { id })}>In reply to</a> {author ? <PersonLink {...author} /> : 'someone'}{' '}
      {status !== 'visible' && <Status is={status} />}
    </p>
    {text && <UserText text={text} isClamped />}
  </blockquote>
);

/** A target that is a page's address leads to the comment in its place. */
function PageLink({ target, id }: Reviewed) {
  const page = safeUrl(target);
  if (!page) return null;
  return (
    <>
      {' · '}
      <OutsideLink href={new URL(`#comment-${id}`, page).href}>open the page</OutsideLink>
    </>
  );
}

interface CommentCardProps {
  comment: Reviewed;
  isSelected: boolean;
  onSelect(isSelected: boolean): void;
  decide(decision: Decision): Promise<Done>;
}

export function CommentCard({ comment, isSelected, onSelect, decide }: CommentCardProps) {
  const { id, author, target, text, status, holds, reportCount, createdAt, editedAt } = comment;
  const { isByGuest, parent, attachments, data } = comment;
  const [showsReports, setShowsReports] = useState(false);
  const name = author?.name ?? author?.id ?? 'Nobody';
  return (
    <li class="comment">
      <input
        type="checkbox"
        aria-label={`Select the comment by ${name}`}
        checked={isSelected}
        onChange={({ currentTarget }) => onSelect(currentTarget.checked)}
      />
      <Avatar person={author && { id: author.id, name }} />
      <div class="grow stack tight">
        <div class="row">
          {author ? <PersonLink {...author} isGuest={isByGuest} /> : <strong>{name}</strong>}
          <span class="muted small">
            on <a href={linkTo('search', { target })}>{target}</a> · <Ago at={createdAt} />
            {editedAt && ' · edited'}
            <PageLink {...comment} />
          </span>
          <Status is={status}>
            {status}
            {holds.length > 0 && `: ${holds.map((hold) => HOLDS[hold] ?? hold).join(', ')}`}
          </Status>
        </div>
        {parent && <Parent {...parent} />}
        {text === null ? <p class="muted">Its text is gone.</p> : text && <UserText text={text} />}
        {attachments && <Pictures of={attachments} />}
        {data && <Folded value={data} />}
        {reportCount > 0 && (
          <details onToggle={({ currentTarget }) => setShowsReports(currentTarget.open)}>
            <summary class="dangerous small">{counted(reportCount, 'report')}</summary>
            {showsReports && <Reports id={id} />}
          </details>
        )}
        {status !== 'deleted' && (
          <Actions>
            {(status !== 'visible' || reportCount > 0) && <Action run={() => decide('approve')}>Approve</Action>}
            {status !== 'hidden' && (
              <Action look="dangerous" run={() => decide('reject')}>
                Hide
              </Action>
            )}
            {author && <BanAuthor author={author} />}
          </Actions>
        )}
      </div>
    </li>
  );
}
