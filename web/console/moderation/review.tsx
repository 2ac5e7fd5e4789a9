// The queue and the search: two lists of comments with the same actions.
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { account } from '../account.ts';
import { Action, Actions, type Done } from '../parts/action.tsx';
import { ask } from '../parts/dialog.tsx';
import { describeFailedAction } from '../parts/errors.ts';
import { asChoices, Field, Filters } from '../parts/form.tsx';
import { clockTime, counted } from '../parts/format.tsx';
import { useHoldOnShift } from '../parts/hold.ts';
import { Empty, Failure } from '../parts/layout.tsx';
import { reloadAll } from '../parts/loader.ts';
import { Loaded, type Loading, useLoad, usePages } from '../parts/loading.tsx';
import { linkTo, type Query } from '../place.ts';
import { BanAuthor } from './banning.tsx';
import { CommentCard, type Decision, type Reviewed } from './comment-card.tsx';

function Comments({ list, empty }: { list: Loading<Reviewed[]>; empty?: ComponentChildren }) {
  // As they read when ticked, so that the server refuses an approval of text that was edited since.
  const [ticked, setTicked] = useState<Reviewed[]>([]);
  const selected = ticked.filter(({ id }) => list.value?.some((comment) => comment.id === id));
  // A comment that was edited, or judged by someone else, is no longer the one that was read.
  useHoldOnShift(list.value?.map(({ id, editCount, status }) => `${id} ${editCount} ${status}`) ?? []);

  async function decide(decision: Decision, comments: Reviewed[]): Promise<Done> {
    const results = await Promise.allSettled(
      comments.map(({ id, editCount }) =>
        account.client.apply(`POST /v1/moderation/comments/:id/${decision}`, { params: { id }, body: { editCount } }),
      ),
    );
    setTicked((before) => before.filter(({ id }) => !comments.some((comment) => comment.id === id)));
    const failures = results.filter((result) => result.status === 'rejected');
    const done = `${decision === 'approve' ? 'Approved' : 'Hid'} ${counted(comments.length - failures.length, 'comment')}`;
    if (failures[0] && comments.length === 1) throw failures[0].reason;
    if (failures[0]) throw new Error(`${done} of ${comments.length}. ${describeFailedAction(failures[0].reason)}`);
    // The card may be gone by now, and its author is still to be dealt with.
    const author =
      decision === 'reject' && new Set(comments.map(({ author }) => author?.id)).size === 1 && comments[0]?.author;
    return { text: `${done}.`, next: author && <BanAuthor author={author} /> };
  }

  return (
    <Loaded from={list} empty={empty}>
      {(comments) => (
        <div class="card flush">
          <div class="bulk">
            <Actions>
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
            </Actions>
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
  const list = usePages((query) => account.client.call('GET /v1/moderation/queue', { query }));
  const empty = <Empty title="Nothing waits for you">Held and reported comments appear here by themselves.</Empty>;
  return (
    <>
      <p class="lead">Held and reported comments, oldest first. Approving one also dismisses its reports.</p>
      <Comments list={list} empty={empty} />
    </>
  );
}

function RemovalProgress({ id }: { id: string }) {
  const load = () => account.client.call('GET /v1/moderation/removals/:id', { params: { id } });
  const { value, error } = useLoad(load, id);
  useEffect(() => {
    if (value?.status === 'done') reloadAll();
  }, [value?.status]);
  const words = { running: 'is running', done: 'is done', failed: 'has failed' };
  return (
    <div role="status">
      <Failure error={error} />
      {value && `The removal ${words[value.status]}: ${counted(value.matchCount, 'comment')} found.`}
    </div>
  );
}

function Removal({ filter }: { filter: Query }) {
  const [id, setId] = useState<string>();
  const remove = () =>
    ask({
      title: 'Hide every comment that matches?',
      text: 'This covers all pages of the search. Each can be approved again, one by one.',
      verb: 'Hide all',
      fields: <Field label="Reason" name="reason" />,
      async run(answer) {
        setId((await account.client.apply('POST /v1/moderation/removals', { body: { ...filter, ...answer } })).id);
        return '';
      },
    });
  return (
    <div class="row">
      <Action look="dangerous" run={remove}>
        Hide all matches
      </Action>
      {id && <RemovalProgress id={id} />}
    </div>
  );
}

function OneComment({ id }: { id: string }) {
  const loading = useLoad(
    async () => [await account.client.call('GET /v1/moderation/comments/:id', { params: { id } })],
    id,
  );
  return (
    <>
      <p class="lead">
        One comment. <a href={linkTo('audit', { commentId: id })}>See what was done to it.</a>
      </p>
      <Comments list={loading} />
    </>
  );
}

function Matches({ query }: { query: Query }) {
  const filter = { q: query.q, authorId: query.authorId, target: query.target };
  const status = query.status as Reviewed['status'] | undefined;
  const load = (page: object) =>
    account.client.call('GET /v1/moderation/comments', { query: { ...filter, status, ...page } });
  // Not polled: newest first, so new comments would push away what is being read.
  const list = usePages(load, query, { everyMs: false });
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
      {list.value && <p class="muted small">As found at {clockTime(list.loadedAt)}. Search again for later changes.</p>}
      {mayRemove && <Removal key={location.search} filter={filter} />}
      <Comments list={list} empty={<Empty title="No comment matches" />} />
    </>
  );
}

export const Search = ({ query }: { query: Query }) =>
  query.id ? <OneComment id={query.id} /> : <Matches query={query} />;
