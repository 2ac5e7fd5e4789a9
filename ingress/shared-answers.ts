import type { IncomingMessage, OutgoingHttpHeader, ServerResponse } from 'node:http';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Page } from '../platform/view.ts';

/** The route still runs for one request in this many, so that it can tell when it is busy. */
const MOST_SHARES = 32;

interface Answer {
  reply: FastifyReply;
  bytes: Buffer;
  shareCount: number;
  send?: (response: ServerResponse) => void;
}

function repeaterOf({ reply, bytes }: Answer) {
  const named = { ...reply.getHeaders(), 'content-length': String(bytes.length) };
  const headers = Object.entries(named).flat() as OutgoingHttpHeader[];
  const { countReadyMade } = reply.request.routeOptions.config;
  return (response: ServerResponse) => {
    countReadyMade?.(200);
    response.writeHead(200, headers).end(bytes);
  };
}

const asksLikeAnyone = ({ method, headers }: IncomingMessage) =>
  method === 'GET' && headers.authorization === undefined && headers['if-none-match'] === undefined;

/**
 * Requests for one public page that are read in the same turn of the event loop get one answer, without routing.
 * Nothing outlives the turn, and the first sending of any page ends all sharing, so no answer is older than one sent before it.
 */
export class SharedAnswers {
  readonly #answers = new Map<string | undefined, Answer>();
  readonly #sentPages = new WeakSet<Page>();

  constructor(server: FastifyInstance) {
    server.server.removeAllListeners('request').on('request', (request, response) => {
      if (this.#answers.size === 0 || !this.#serve(request, response)) server.routing(request, response);
    });
  }

  /** Call it for every page that a route is about to send. */
  note(page: Page, reply: FastifyReply): void {
    if (!this.#sentPages.has(page)) {
      this.#sentPages.add(page);
      this.#answers.clear();
      return;
    }
    const { raw } = reply.request;
    if (!asksLikeAnyone(raw) || !String(reply.getHeader('cache-control')).startsWith('public')) return;
    if (this.#answers.size === 0) setImmediate(() => this.#answers.clear());
    this.#answers.set(raw.url, { reply, bytes: page.bytes, shareCount: 0, send: undefined });
  }

  #serve(request: IncomingMessage, response: ServerResponse): boolean {
    const answer = this.#answers.get(request.url);
    if (!answer || !asksLikeAnyone(request) || request.headers.origin !== answer.reply.request.headers.origin)
      return false;
    if (++answer.shareCount >= MOST_SHARES) return false;
    answer.send ??= repeaterOf(answer);
    answer.send(response);
    return true;
  }
}
