import type { FastifyReply, FastifyRequest, onRequestHookHandler } from 'fastify';
import { problem } from '../../protocol/errors.ts';
import { answerTo } from '../http/problems.ts';
import type { Health } from './health.ts';
import { ThreadLoad } from './thread-load.ts';

function readyRefusal(detail: string) {
  const { status, headers, body } = answerTo(problem('overloaded', detail));
  const fixed = [...Object.entries(headers).flat(), 'content-length', String(Buffer.byteLength(body))];
  return (request: FastifyRequest, reply: FastifyReply): void => {
    const crossOrigin = request.headers.origin ? (Object.entries(reply.getHeaders()).flat() as string[]) : undefined;
    request.routeOptions.config.countReadyMade?.(status);
    reply
      .hijack()
      .raw.writeHead(status, crossOrigin?.concat(fixed) ?? fixed)
      .end(body);
  };
}

/** While the node as a whole cannot take more, refuses writes before their token and body are read. */
export function admitWrites(health: Pick<Health, 'medianBacklog'>, backlogLimit: number): onRequestHookHandler {
  const load = new ThreadLoad();
  const refuseAsFull = readyRefusal(`Over ${backlogLimit} events are waiting in most partitions.`);
  const refuseAsBehind = readyRefusal('This node gets more requests than it can answer.');
  return (request, reply, done) => {
    if (!load.mayTakeWrite()) refuseAsBehind(request, reply);
    else if (health.medianBacklog >= backlogLimit) refuseAsFull(request, reply);
    else done();
  };
}
