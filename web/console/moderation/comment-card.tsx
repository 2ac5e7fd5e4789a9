import { useState } from 'preact/hooks';
import type { ItemOf } from '../../client/index.ts';
import { Avatar } from '../../shared/avatar.tsx';
import { UserText } from '../../shared/user-text.tsx';
import { account } from '../account.ts';
import { Action } from '../parts/feedback.tsx';
import { Ago, counted } from '../parts/format.tsx';
import { Status } from '../parts/layout.tsx';
import { Loaded, usePages } from '../parts/loading.tsx';
import { linkTo } from '../place.ts';
import { askToBan } from './bans.tsx';

export type Reviewed = ItemOf<'GET /v1/moderation/queue'>;
export type Decision = 'approve' | 'reject';

const HOLDS: Record<Reviewed['holds'][number], string> = {
  words: 'listed word',
  approval: 'needs approval',
  picture: 'Has a picture',
  flagged: 'flagged by the check',
  unchecked: 'could not be checked',
  checking: 'being checked',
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

interface CommentCardProps {
  comment: Reviewed;
  isSelected: boolean;
  onSelect(isSelected: boolean): void;
  decide(decision: Decision): Promise<string>;
}

export function CommentCard({ comment, isSelected, onSelect, decide }: CommentCardProps) {
  const { id, author, target, text, status, holds, reportCount, createdAt, editedAt } = comment;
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
          <a class="author" href={linkTo('search', { authorId: author?.id })} title={author?.id}>
            <bdi>{name}</bdi>
          </a>
          <span class="muted small">
            on <a href={linkTo('search', { target })}>{target}</a> · <Ago at={createdAt} />
            {editedAt && ' · edited'}
          </span>
          <Status is={status}>
            {status}
            {holds.length > 0 && `: ${holds.map((hold) => HOLDS[hold]).join(', ')}`}
          </Status>
        </div>
        {text ? <UserText text={text} /> : <p class="muted">Its text is gone.</p>}
        {reportCount > 0 && (
          <details onToggle={({ currentTarget }) => setShowsReports(currentTarget.open)}>
            <summary class="dangerous small">{counted(reportCount, 'report')}</summary>
            {showsReports && <Reports id={id} />}
          </details>
        )}
        {status !== 'deleted' && (
          <div class="row verbs">
            {(status !== 'visible' || reportCount > 0) && <Action run={() => decide('approve')}>Approve</Action>}
            {status !== 'hidden' && (
              <Action look="dangerous" run={() => decide('reject')}>
                Hide
              </Action>
            )}
            {author && (
              <Action look="quiet" run={() => askToBan(author.id, name)}>
                Ban author
              </Action>
            )}
          </div>
        )}
      </div>
    </li>
  );
}
