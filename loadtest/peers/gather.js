import { query } from './comments-server.js';

/** Group commit: whatever arrives while one write is under way goes into the next. */
export function gather(writeAll) {
  let open;
  let last = Promise.resolve();
  return (item) => {
    if (!open) {
      const items = [];
      const written = last.then(async () => {
        await new Promise(setImmediate);
        open = undefined;
        await writeAll(items);
      });
      last = written.catch(() => {});
      open = { items, written };
    }
    open.items.push(item);
    return open.written;
  };
}

// The array lets the planner reach the counters by their index, whatever it guesses of the batch's size.
const text = `with liked as (
    insert into likes select * from unnest($1::text[], $2::text[]) on conflict do nothing returning comment_id)
  update comment_ranks set likes = likes + added.count
  from (select comment_id, count(*) from liked group by comment_id) added
  where id = added.comment_id and id = any($1::text[])`;

export const likeInBatch = gather((likes) =>
  query({ name: 'likes', text, values: [likes.map(([id]) => id), likes.map(([, userId]) => userId)] }),
);
