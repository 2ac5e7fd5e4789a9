// A socket that stays up: it signs in, renews its token, notices a dead network and reconnects.
import type { Credentials } from './credentials.ts';
import { backoffMs } from './waiting.ts';

const TOKEN_REFUSED = 4401;
const RENEW_RETRY_MS = 5000;
/** A socket that the server closes sooner than this counts as a failed attempt. */
const STEADY_MS = 5000;

/** What browsers' WebSocket and that of `ws` have in common. */
export interface Socket {
  send(text: string): void;
  close(): void;
  addEventListener(type: 'open' | 'error', listener: () => void): void;
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void;
  addEventListener(type: 'close', listener: (event: { code: number }) => void): void;
}

export interface LinkSettings {
  url: string;
  credentials: Credentials;
  openSocket(url: string): Socket;
  heartbeatMs: number;
}

export interface LinkListener<Frame> {
  onUp(): void;
  onFrame(frame: Frame): void;
  /** With `isRefused`, the only token there is was refused, and the link has stopped. */
  onDown(isRefused: boolean): void;
}

interface Attempt {
  socket?: Socket;
  upAt?: number;
  token?: string;
}

type Timer = ReturnType<typeof setTimeout>;

export class Link<Frame> {
  readonly #settings: LinkSettings;
  readonly #listener: LinkListener<Frame>;
  /** Stands for the current attempt. Whatever an earlier one still does is ignored. */
  #attempt: Attempt | undefined;
  #failures = 0;
  #heartbeat: Timer | undefined;
  /** For the next token while up, and for the next attempt while down. */
  #timer: Timer | undefined;

  constructor(settings: LinkSettings, listener: LinkListener<Frame>) {
    this.#settings = settings;
    this.#listener = listener;
  }

  get isUp(): boolean {
    return this.#attempt?.upAt !== undefined;
  }

  start(): void {
    if (!this.#attempt) void this.#connect();
  }

  stop(): void {
    clearInterval(this.#heartbeat);
    clearTimeout(this.#timer);
    const socket = this.#attempt?.socket;
    this.#attempt = undefined;
    socket?.close();
  }

  /** Dropped while the link is down. */
  send(frame: object): void {
    if (this.isUp) this.#attempt?.socket?.send(JSON.stringify(frame));
  }

  reconnect(code?: number): void {
    const { credentials } = this.#settings;
    const { upAt = Date.now(), token } = this.#attempt ?? {};
    this.stop();
    if (code === TOKEN_REFUSED) credentials.discard(token);
    const isRefused = code === TOKEN_REFUSED && !credentials.canRenew;
    if (!isRefused) {
      if (Date.now() - upAt > STEADY_MS) this.#failures = 0;
      this.#attempt = {};
      this.#timer = setTimeout(() => void this.#connect(), backoffMs(this.#failures++));
    }
    this.#listener.onDown(isRefused);
  }

  async #connect(): Promise<void> {
    const { url, credentials, openSocket, heartbeatMs } = this.#settings;
    const attempt: Attempt = {};
    const isCurrent = () => this.#attempt === attempt;
    this.#attempt = attempt;
    let silentBeats = 0;
    this.#heartbeat = setInterval(() => {
      if (++silentBeats > 1) this.reconnect();
      else this.send({ type: 'ping' });
    }, heartbeatMs);

    const renew = async () => {
      const token = (await credentials.token().catch(() => attempt.token)) || undefined;
      if (!isCurrent()) return;
      // Signed out: a socket cannot give its user back.
      if (attempt.token && !token) return this.reconnect();
      if (token !== attempt.token) this.send({ type: 'auth', token });
      attempt.token = token;
      scheduleRenewal();
    };
    const scheduleRenewal = () => {
      if (!attempt.token || !credentials.canRenew) return;
      const dueInMs = credentials.renewAt - Date.now();
      this.#timer = setTimeout(() => void renew(), dueInMs > 0 ? dueInMs + 1 : RENEW_RETRY_MS);
    };

    try {
      attempt.token = (await credentials.token()) || undefined;
      if (!isCurrent()) return;
      attempt.socket = openSocket(`${url.replace(/^http/, 'ws')}/v1/ws`);
    } catch {
      if (isCurrent()) this.reconnect();
      return;
    }
    const { socket } = attempt;
    // A close follows every error.
    socket.addEventListener('error', () => {});
    socket.addEventListener('close', ({ code }) => isCurrent() && this.reconnect(code));
    socket.addEventListener('open', () => {
      if (!isCurrent()) return;
      attempt.upAt = Date.now();
      if (attempt.token) this.send({ type: 'auth', token: attempt.token });
      scheduleRenewal();
      this.#listener.onUp();
    });
    socket.addEventListener('message', ({ data }) => {
      silentBeats = 0;
      if (isCurrent()) this.#listener.onFrame(JSON.parse(String(data)));
    });
  }
}
