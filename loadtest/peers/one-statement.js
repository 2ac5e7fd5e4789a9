// What a team would build first: one prepared Postgres statement for each write.
import { query, serve } from './comments-server.js';

const text = `with liked as (insert into likes values ($1, $2) on conflict do nothing returning comment_id)
  update comment_ranks set likes = likes + 1 where id = (select comment_id from liked)`;

await serve((values) => query({ name: 'like', text, values }));
