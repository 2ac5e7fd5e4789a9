import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Page } from '../../store/view.ts';

/** The route still runs for one request in this many, so that it can tell when it is busy. */
const MOST_SHARES = 32;

interface Answer {
  reply: FastifyReply;
  page: Page;
  shareCount: number;
  /** Made for the first request that shares it. */
  repeat: { bytes: Buffer; count: ((status: number) => void) | undefined } | undefined;
}

const asksLikeAnyone = ({ method, headers }: IncomingMessage) =>
  method === 'GET' && headers.authorization === undefined && headers['if-none-match'] === undefined;

/** Node has checked the headers of an answer that went out. A node that is stopping adds `connection: close`. */
const isRepeatable = (reply: FastifyReply) =>
  reply.raw.headersSent && reply.statusCode === 200 && !reply.hasHeader('connection');

function toWire({ reply, page }: Answer, { keepAliveTimeout }: Server): Buffer {
  const headers = {
    ...reply.getHeaders(),
    'content-length': page.bytes.length,
    date: new Date().toUTCString(),
    connection: 'keep-alive',
    'keep-alive': `timeout=${Math.floor(keepAliveTimeout / 1000)}`,
  };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.concat([Buffer.from(`HTTP/1.1 200 OK\r\n${lines.join('')}\r\n`, 'latin1'), page.bytes]);
}

/**
 * Requests for one public page that are read in the same turn of the event loop get one answer, without routing.
 * Nothing outlives the turn, and the first sending of any page ends all sharing, so no answer is older than one sent before it.
 */
export class SharedAnswers {
  readonly #server: Server;
  readonly #answers = new Map<string | undefined, Answer>();
  readonly #sentPages = new WeakSet<Page>();

  constructor(server: FastifyInstance) {
    this.#server = server.server;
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
    this.#answers.set(raw.url, { reply, page, shareCount: 0, repeat: undefined });
  }

  #serve(request: IncomingMessage, response: ServerResponse): boolean {
    const answer = this.#answers.get(request.url);
    // A pipelined request has no socket until those before it have been answered.
    if (!answer || !response.socket || !response.shouldKeepAlive || !asksLikeAnyone(request)) return false;
    const { reply } = answer;
    if (request.headers.origin !== reply.request.headers.origin || ++answer.shareCount >= MOST_SHARES) return false;
    if (!answer.repeat && !isRepeatable(reply)) return false;
    answer.repeat ??= { bytes: toWire(answer, this.#server), count: reply.request.routeOptions.config.countReadyMade };
    answer.repeat.count?.(200);
    // Writing through the response would cost a sixth more. Its `finish` makes Node go on to the next request.
    response.socket.write(answer.repeat.bytes);
    response.emit('finish');
    return true;
  }
}
