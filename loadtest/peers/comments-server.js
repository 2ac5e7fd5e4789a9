// What the peers that take writes share: Fastify, Hubbub's own token check, and one prepared statement for each comment.
import { randomBytes } from 'node:crypto';
import { fastify } from 'fastify';
import pg from 'pg';
import { Tokens } from '../../dist/ingress/http/tokens.js';
import { SUMS } from './sums.js';

const tokens = new Tokens([process.env.HUBBUB_SECRET], undefined, Date.now);
const callerOf = (request) => tokens.verify(request.headers.authorization?.slice('Bearer '.length) ?? '').caller;

const newPool = (max) => new pg.Pool({ connectionString: process.env.DATABASE_URL, max, idleTimeoutMillis: 0 });
let pool = newPool(16);
export const query = (statement) => pool.query(statement);

const FOR_MODERATORS = `,
  searchable as (insert into comment_search (id, target, author_id, place, words)
    select $1, $2, $4::json -> 'author' ->> 'id', $3, to_tsvector('simple', $4::json ->> 'text') from parent),
  dated as (insert into comment_days select current_date, $2, 1 from parent
    on conflict (day, target) do update set visible = comment_days.visible + 1)`;

const postUnder = (parent) => `with
  parent as (${parent}),
  posted as (insert into comments select $1, $2, root_id, $3, $4 from parent),
  ranked as (insert into comment_ranks select $1, $2, root_id, $3 from parent)
  ${process.env.LISTS_ONLY ? '' : FOR_MODERATORS}
  insert into comment_counts select $2, 1 from parent on conflict (target) do update set visible = comment_counts.visible + 1`;
const POST = { name: 'post', text: postUnder('select $5::text as root_id') };
const REPLY = {
  name: 'reply',
  text: postUnder(
    'update comment_ranks set replies = replies + 1 where id = $5 and target = $2 returning id as root_id',
  ),
};

const LIKE_TARGET = {
  name: 'like a target',
  text: `with liked as (insert into target_likers values ($1, $2, $3) on conflict do nothing returning target)
    insert into target_like_counts as old select target, 1, 1 from liked
    on conflict (target) do update set all_time = old.all_time + 1, last_day = old.last_day + 1`,
};

const body = {
  type: 'object',
  required: ['text'],
  properties: { text: { type: 'string', minLength: 1, maxLength: 2000 }, parentId: { type: 'string' } },
};

/** `like` resolves once the like is durable. */
export async function serve(like) {
  const server = fastify();
  server.put('/v1/comments/:id/like', async (request) => {
    await like([request.params.id, callerOf(request).id]);
    return { status: 'accepted' };
  });
  server.put('/v1/targets/:target/like', async (request) => {
    await query({ ...LIKE_TARGET, values: [request.params.target, callerOf(request).id, Date.now()] });
    return { status: 'accepted' };
  });
  server.post('/v1/targets/:target/comments', { schema: { body } }, async (request, reply) => {
    const { id: authorId, name } = callerOf(request);
    const { text, parentId = null } = request.body;
    const id = randomBytes(16).toString('base64url');
    const content = JSON.stringify({ author: { id: authorId, name }, parentId, text });
    const values = [id, request.params.target, Date.now(), content, parentId];
    const { rowCount } = await query({ ...(parentId ? REPLY : POST), values });
    return rowCount === 1 ? { status: 'applied', id } : reply.code(404).send({ status: 'rejected' });
  });

  server.get('/totals/:name', async ({ params }) => ({
    total: Number((await query(SUMS[params.name])).rows[0].total),
  }));
  server.put('/pool/:size', async ({ params }) => {
    const size = Number(params.size);
    await pool.end();
    pool = newPool(size);
    await Promise.all(Array.from({ length: size }, () => query('select 1')));
    return {};
  });
  console.log(`listening on ${await server.listen({ host: '127.0.0.1', port: 0 })}`);
}
