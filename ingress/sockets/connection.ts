import type { WebSocket } from '@fastify/websocket';
import type { Meter } from '../../platform/telemetry/measurements.ts';
import type { Identity } from '../http/tokens.ts';

/** Why the server closes a socket. The name is sent as the reason. */
export const CLOSE_CODES = {
  going_away: 1001,
  too_many_frames: 1008,
  slow_reader: 1013,
  invalid_token: 4401,
  token_expired: 4401,
  auth_deadline: 4408,
  too_many_sockets: 4429,
} as const;

/** The sending side of one socket. */
export class Connection {
  identity: Identity | undefined;
  readonly socket: WebSocket;
  readonly #maxBufferedBytes: number;
  readonly #meter: Meter;

  constructor(socket: WebSocket, maxBufferedBytes: number, meter: Meter) {
    this.socket = socket;
    this.#maxBufferedBytes = maxBufferedBytes;
    this.#meter = meter;
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  send(frame: object): void {
    this.sendText(JSON.stringify(frame));
  }

  /** A reader that has fallen too far behind is closed, and can resume from its cursor. */
  sendText(text: string | Buffer): void {
    if (this.socket.bufferedAmount > this.#maxBufferedBytes) this.close('slow_reader');
    else if (this.isOpen) this.socket.send(text, { binary: false });
  }

  close(reason: keyof typeof CLOSE_CODES): void {
    if (!this.isOpen) return;
    this.#meter.measure('hubbub_sockets_closed_total', { code: reason }, 1);
    this.socket.close(CLOSE_CODES[reason], reason);
  }
}
