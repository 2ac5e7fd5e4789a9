// Serves the files that scripts/bundle.mjs built.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { FastifyInstance } from 'fastify';

const BUILT = new URL('../../public/', import.meta.url);
const TYPES: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.html': 'text/html' };

/** Serves a built file from memory. */
export function serveFile(
  server: FastifyInstance,
  path: string,
  name: string,
  headers: Record<string, string>,
  edit = (text: string) => text,
): void {
  const plain = Buffer.from(edit(readFileSync(new URL(name, BUILT), 'utf8')));
  const zipped = gzipSync(plain, { level: 9 });
  const etag = `W/"${createHash('sha256').update(plain).digest('base64url').slice(0, 22)}"`;
  server.get(path, { schema: { hide: true } }, (request, reply) => {
    reply.headers({ ...headers, etag, 'x-content-type-options': 'nosniff' });
    reply.header('vary', [reply.getHeader('vary') ?? [], 'Accept-Encoding'].flat().join(', '));
    if (request.headers['if-none-match']?.includes(etag)) return reply.code(304).send();
    reply.type(`${TYPES[extname(name)]}; charset=utf-8`);
    const takesGzip = /\bgzip\b(?!\s*;\s*q=0(?![.\d]*[1-9]))/.test(request.headers['accept-encoding'] ?? '');
    return takesGzip ? reply.header('content-encoding', 'gzip').send(zipped) : reply.send(plain);
  });
}

export function serveWidgets(server: FastifyInstance): void {
  // The addresses never change, so a new version must reach browsers soon.
  const headers = { 'cache-control': 'public, max-age=300', 'cross-origin-resource-policy': 'cross-origin' };
  for (const name of readdirSync(new URL('widgets/', BUILT))) {
    serveFile(server, `/widgets/${name}`, `widgets/${name}`, headers);
  }
  // A browser hides a CORS refusal from the page, so a widget that cannot get through asks here whether that is why.
  server.get('/widgets/origin', { schema: { hide: true } }, (request, reply) => {
    const isListed = !request.headers.origin || reply.hasHeader('access-control-allow-origin');
    return reply.headers({ 'access-control-allow-origin': '*', 'cache-control': 'no-store' }).send({ isListed });
  });
}
