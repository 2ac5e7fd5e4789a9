// What a team would build first: Fastify, the same token check, and one prepared Postgres statement for each like.
import { fastify } from 'fastify';
import pg from 'pg';
import { type Identity, Tokens } from '../../ingress/tokens.ts';

const tokens = new Tokens([process.env.HUBBUB_SECRET as string], undefined, Date.now);
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: Number(process.env.POOL_SIZE) });

// The index is what a list in hot order needs.
await pool.query(`
  create table comments (id text collate "C" primary key, target text not null, like_count integer not null default 0)
    with (fillfactor = 70);
  create index on comments (target, like_count desc);
  create table likes (comment_id text collate "C", user_id text collate "C", primary key (comment_id, user_id))`);

const server = fastify();
server.put<{ Params: { id: string } }>('/v1/comments/:id/like', async (request) => {
  const { caller } = tokens.verify(request.headers.authorization?.slice('Bearer '.length) ?? '') as Identity;
  await pool.query({
    name: 'like',
    text: `with liked as (insert into likes values ($1, $2) on conflict do nothing returning comment_id)
      update comments set like_count = like_count + 1 where id = (select comment_id from liked)`,
    values: [request.params.id, caller.id],
  });
  return { status: 'applied' };
});
console.log(`listening on ${await server.listen({ host: '127.0.0.1', port: 0 })}`);
