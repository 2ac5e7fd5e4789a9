// The queue and the search: two lists of comments with the same actions.
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { account } from '../account.ts';
import { Action, ask } from '../parts/feedback.tsx';
import { asChoices, Field, Filters } from '../parts/form.tsx';
import { counted } from '../parts/format.tsx';
import { Empty, Failure, messageOf } from '../parts/layout.tsx';
import { Loaded, type Paged, POLL_MS, useLoad, usePages } from '../parts/loading.tsx';
import type { Query } from '../place.ts';
import { CommentCard, type Decision, type Reviewed } from './comment-card.tsx';

function Comments({ list, empty }: { list: Paged<Reviewed>; empty: ComponentChildren }) {
  // As they read when ticked, so that the server refuses an approval of text that was edited since.
  const [ticked, setTicked] = useState<Reviewed[]>([]);
  const selected = ticked.filter(({ id }) => list.value?.some((comment) => comment.id === id));

  async function decide(decision: Decision, comments: Reviewed[]): Promise<string> {
    const results = await Promise.allSettled(
      comments.map(({ id, editCount }) =>
        account.client.apply(`POST /v1/moderation/comments/:id/${decision}`, { params: { id }, body: { editCount } }),
      ),
    );
    setTicked((before) => before.filter(({ id }) => !comments.some((comment) => comment.id === id)));
    list.reload();
    const failures = results.filter((result) => result.status === 'rejected');
    const done = `${decision === 'approve' ? 'Approved' : 'Hid'} ${counted(comments.length - failures.length, 'comment')}`;
    if (failures[0]) throw new Error(`${done} of ${comments.length}. ${messageOf(failures[0].reason)}`);
    return `${done}.`;
  }

  return (
    <Loaded from={list} empty={empty}>
      {(comments) => (
        <div class="card flush">
          <div class="row bulk">
            <label class="row grow">
              <input
                type="checkbox"
                checked={selected.length === comments.length}
                onChange={({ currentTarget }) => setTicked(currentTarget.checked ? comments : [])}
              />
              Select all
            </label>
            {selected.length > 0 && (
              <>
                <Action look="primary" run={() => decide('approve', selected)}>
                  Approve {selected.length}
                </Action>
                <Action look="dangerous" run={() => decide('reject', selected)}>
                  Hide {selected.length}
                </Action>
              </>
            )}
          </div>
          <ul>
            {comments.map((comment) => (
              <CommentCard
                key={comment.id}
                comment={comment}
                isSelected={selected.some(({ id }) => id === comment.id)}
                onSelect={(isOn) =>
                  setTicked(isOn ? [...selected, comment] : selected.filter(({ id }) => id !== comment.id))
                }
                decide={(decision) => decide(decision, [comment])}
              />
            ))}
          </ul>
        </div>
      )}
    </Loaded>
  );
}

export function Queue() {
  const list = usePages((query) => account.client.call('GET /v1/moderation/queue', { query }), '', POLL_MS);
  const empty = <Empty title="Nothing waits for you">Held and reported comments appear here by themselves.</Empty>;
  return (
    <>
      <p class="lead">Held and reported comments, oldest first. Approving one also dismisses its reports.</p>
      <Comments list={list} empty={empty} />
    </>
  );
}

function RemovalProgress({ id, onDone }: { id: string; onDone(): void }) {
  const load = () => account.client.call('GET /v1/moderation/removals/:id', { params: { id } });
  const { value, error } = useLoad(load, id, POLL_MS);
  useEffect(() => {
    if (value?.status === 'done') onDone();
  }, [value?.status, onDone]);
  const words = { running: 'is running', done: 'is done', failed: 'has failed' };
  return (
    <div role="status">
      <Failure error={error} />
      {value && `The removal ${words[value.status]}: ${counted(value.matchCount, 'comment')} found.`}
    </div>
  );
}

function Removal({ filter, onDone }: { filter: Query; onDone(): void }) {
  const [id, setId] = useState<string>();
  async function remove() {
    const answer = await ask({
      title: 'Hide every comment that matches?',
      text: 'This covers all pages of the search. Each can be approved again, one by one.',
      verb: 'Hide all',
      fields: <Field label="Reason" name="reason" />,
    });
    if (answer)
      setId((await account.client.apply('POST /v1/moderation/removals', { body: { ...filter, ...answer } })).id);
    return undefined;
  }
  return (
    <div class="row">
      <Action look="dangerous" run={remove}>
        Hide all matches
      </Action>
      {id && <RemovalProgress id={id} onDone={onDone} />}
    </div>
  );
}

export function Search({ query }: { query: Query }) {
  const filter = { q: query.q, authorId: query.authorId, target: query.target };
  const status = query.status as Reviewed['status'] | undefined;
  const load = (page: object) =>
    account.client.call('GET /v1/moderation/comments', { query: { ...filter, status, ...page } });
  // Not polled: newest first, so new comments would move the buttons under the pointer.
  const list = usePages(load, query);
  // A removal knows no status, and would reach further than the list shows.
  const mayRemove = (filter.q || filter.authorId) && !status && list.value?.length !== 0;
  return (
    <>
      <Filters verb="Search">
        <Field label="Words" name="q" query={query} />
        <Field label="Author id" name="authorId" query={query} />
        <Field label="Target" name="target" query={query} />
        <Field
          label="Status"
          name="status"
          query={query}
          choices={{ '': 'any', ...asChoices(['visible', 'held', 'hidden', 'deleted']) }}
        />
      </Filters>
      {mayRemove && <Removal key={location.search} filter={filter} onDone={list.reload} />}
      <Comments list={list} empty={<Empty title="No comment matches" />} />
    </>
  );
}
