import { once } from 'node:events';
import { vi } from 'vitest';
import { type ClientOptions, WebSocket } from 'ws';

/** A client of /v1/ws that keeps every frame. */
export class TestSocket {
  readonly frames = [];
  readonly ws: WebSocket;
  readonly closed: Promise<{ code: number; reason: string }>;

  constructor(ws: WebSocket) {
    this.ws = ws;
    ws.on('message', (data) => this.frames.push(JSON.parse(String(data))));
    this.closed = new Promise((resolve) => ws.on('close', (code, reason) => resolve({ code, reason: String(reason) })));
  }

  static async open(url: string, options?: ClientOptions) {
    const socket = new TestSocket(new WebSocket(`${url.replace('http', 'ws')}/v1/ws`, options));
    await once(socket.ws, 'open');
    socket.ws.on('error', () => {});
    return socket;
  }

  /** The channel events received so far, in order. */
  get events() {
    return this.frames.flatMap((frame) => (frame.type === 'events' ? frame.events : []));
  }

  /** Waits for a frame, from this index on. */
  frame(matches, from = 0) {
    return vi.waitUntil(() => this.frames.slice(from).find(matches), { timeout: 20_000, interval: 10 });
  }

  /** Sends a frame, and gives the next one of that type, or an error frame. */
  ask(frame: object, answerType: string) {
    const from = this.frames.length;
    this.ws.send(JSON.stringify(frame));
    return this.frame(({ type }) => type === answerType || type === 'error', from);
  }

  subscribe(channel: string, cursor?: string) {
    return this.ask({ type: 'subscribe', channel, cursor }, 'subscribed');
  }

  async close() {
    this.ws.close();
    await this.closed;
  }
}
