import type { ItemOf } from '../../client/index.ts';
import { UserText } from '../../shared/user-text.tsx';
import { account } from '../account.ts';
import { Actions } from '../parts/action.tsx';
import { Field, Filters } from '../parts/form.tsx';
import { Ago } from '../parts/format.tsx';
import { Empty, Status, Table } from '../parts/layout.tsx';
import { Loaded, usePages } from '../parts/loading.tsx';
import { linkTo, type Query } from '../place.ts';
import { BanAuthor, describeEnd } from './banning.tsx';
import { describePerson, PersonLink } from './people.tsx';

type Audited = ItemOf<'GET /v1/moderation/audit'>;

const DEEDS: Record<string, string> = {
  approve: 'Approved a comment',
  reject: 'Hid a comment',
  remove: 'Removed a comment',
  bulk_remove: 'Hid all matches',
  ban: 'Banned',
  unban: 'Lifted a ban',
  pin: 'Pinned a comment',
  unpin: 'Unpinned a comment',
  'words.change': 'Changed the word lists',
  'target.set': "Set a target's rules",
  'target.close': 'Closed a target',
  'target.reopen': 'Reopened a target',
};

const NAMES: Record<string, string> = { q: 'words', add: 'added to', remove: 'removed from', ownerId: 'owner' };
/** The deed, or another column, says these already. */
const UNSAID = ['isLocked', 'pinnedId', 'authorId', 'target'];

/** A line for each value, named by the way to it: "added to block: turnip, swede". */
function linesOf(value: unknown, path: string[] = []): string[] {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) {
    const text = typeof value === 'boolean' ? (value ? 'yes' : 'no') : [value ?? 'none'].flat().join(', ');
    return path.length > 0 && text ? [`${path.join(' ')}: ${text}`] : [];
  }
  return Object.entries(value).flatMap(([name, part]) =>
    UNSAID.includes(name)
      ? []
      : linesOf(part, [...path, NAMES[name] ?? name.replaceAll(/[A-Z]/g, ' $&').toLowerCase()]),
  );
}

function Deed({ action, details, reason, commentId, comment }: Audited) {
  const { until, pinnedId } = (details ?? {}) as { until?: string; pinnedId?: string };
  const lines = [...(action === 'ban' ? [] : linesOf(details)), ...(reason ? [`reason: ${reason}`] : [])];
  const [id, deed] = [commentId ?? pinnedId, DEEDS[action] ?? action];
  return (
    <div class="stack tight deed">
      <strong>
        {id ? <a href={linkTo('search', { id })}>{deed}</a> : deed} {action === 'ban' && describeEnd(until)}
      </strong>
      {comment && (
        <blockquote class="parent small">
          {comment.text && <UserText text={comment.text} isClamped />}
          <Status is={comment.status}>now {comment.status}</Status>
        </blockquote>
      )}
      {lines.length > 0 && <UserText text={lines.join('\n')} isClamped />}
    </div>
  );
}

export function Audit({ query }: { query: Query }) {
  const filter = { by: query.by, userId: query.userId, target: query.target, commentId: query.commentId };
  const records = usePages(
    (page) => account.client.call('GET /v1/moderation/audit', { query: { ...filter, ...page } }),
    filter,
  );
  return (
    <>
      <Filters verb="Filter">
        <Field label="Done by" name="by" query={query} />
        <Field label="User id" name="userId" query={query} />
        <Field label="Target" name="target" query={query} />
      </Filters>
      <Loaded
        from={records}
        empty={<Empty title="Nothing on record">What moderators and owners do is listed here.</Empty>}
      >
        {(rows) => (
          <div class="card">
            <Table
              label="Audit log"
              rows={rows}
              keyOf={({ id }) => id}
              columns={{
                When: ({ at }) => <Ago at={at} />,
                By: ({ by, byName }) => <bdi>{describePerson({ id: by, name: byName })}</bdi>,
                What: (record) => <Deed {...record} />,
                User: ({ user }) => user && <PersonLink {...user} />,
                Target: ({ target }) => target && <a href={linkTo('search', { target })}>{target}</a>,
                Actions: ({ action, user }) =>
                  user &&
                  ['reject', 'remove', 'bulk_remove'].includes(action) && (
                    <Actions>
                      <BanAuthor author={user} />
                    </Actions>
                  ),
              }}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
