// A bare Fastify route that sends one fixed page, which it fetches at start.
import { fastify } from 'fastify';

const page = Buffer.from(await (await fetch(process.env.PAGE_URL)).arrayBuffer());
const server = fastify();
server.get('/v1/targets/:target/comments', (_, reply) => void reply.type('application/json; charset=utf-8').send(page));
console.log(`listening on ${await server.listen({ host: '127.0.0.1', port: 0 })}`);
