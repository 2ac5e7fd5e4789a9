// Many WebSockets on one channel. It speaks just enough of the protocol, since ws would cost more to read than a server to send.
import type { Socket } from 'node:net';
import { forEach, upTo } from '../lab/client.ts';
import { connectRaw } from '../lab/raw-socket.ts';

const [TEXT, CLOSE, PING, PONG] = [0x81, 0x88, 0x89, 0x8a];
const WAIT_LIMIT_MS = 60_000;
const UPGRADE = `GET /v1/ws HTTP/1.1\r\nhost: localhost\r\nconnection: upgrade\r\nupgrade: websocket\r
sec-websocket-version: 13\r\nsec-websocket-key: ${Buffer.alloc(16).toString('base64')}\r\n\r\n`;

/** Under 126 bytes, and masked with zeros. */
const clientFrame = (kind: number, body: Buffer) => Buffer.from([kind, 0x80 | body.length, 0, 0, 0, 0, ...body]);

export interface Delivery {
  firstAt: number;
  lastAt: number;
  frame: string;
}

export class Audience {
  readonly #sockets: Socket[] = [];
  #onText = (_listener: number, _body: Buffer) => {};
  #repeatCount = 0;

  async join(url: string, channel: string, size: number): Promise<void> {
    const subscribe = clientFrame(TEXT, Buffer.from(JSON.stringify({ type: 'subscribe', channel })));
    const answers = new Map<number, (text: string) => void>();
    this.#onText = (listener, body) => answers.get(listener)?.(body.toString());
    await forEach(upTo(size), 50, async (listener) => {
      let isOpen = false;
      const socket = await connectRaw(url, (bytes) => {
        if (isOpen) return this.#takeFrame(socket, listener, bytes);
        const headLength = bytes.indexOf('\r\n\r\n') + 4;
        isOpen = headLength >= 4;
        if (!isOpen) return 0;
        if (bytes.toString('latin1', 9, 12) === '101') socket.write(subscribe);
        else this.#onText(listener, bytes);
        return headLength;
      });
      this.#sockets.push(socket.on('error', () => {}));
      const answer = await new Promise<string>((resolve) => {
        answers.set(listener, resolve);
        socket.on('close', () => resolve('a closed socket')).write(UPGRADE);
      });
      if (!answer.includes('"subscribed"')) throw new Error(`A subscription was answered with ${answer}.`);
    });
  }

  /** Resolves when every socket has had a frame with this text in it. */
  expect(text: string): Promise<Delivery> {
    const marker = Buffer.from(text);
    const hasHeard = new Uint8Array(this.#sockets.length);
    let missingCount = hasHeard.length;
    let firstAt = 0;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`${missingCount} sockets missed a change.`)), WAIT_LIMIT_MS);
      this.#onText = (listener, body) => {
        if (hasHeard[listener] || !body.includes(marker)) return void this.#repeatCount++;
        hasHeard[listener] = 1;
        firstAt ||= performance.now();
        if (--missingCount > 0) return;
        clearTimeout(timer);
        if (this.#repeatCount > 0) reject(new Error(`${this.#repeatCount} frames came twice or unasked.`));
        resolve({ firstAt, lastAt: performance.now(), frame: body.toString() });
      };
    });
  }

  /** With a reset, which leaves no ports waiting. */
  leave(): void {
    for (const socket of this.#sockets) if (!socket.destroyed) socket.resetAndDestroy();
  }

  #takeFrame(socket: Socket, listener: number, bytes: Buffer): number {
    const shortLength = bytes[1] ?? 0;
    const start = shortLength < 126 ? 2 : 4;
    if (bytes.length < start) return 0;
    const end = start + (shortLength < 126 ? shortLength : bytes.readUInt16BE(2));
    if (bytes.length < end) return 0;
    if (bytes[0] === TEXT) this.#onText(listener, bytes.subarray(start, end));
    // A close frame's reason stands in for the answer that did not come.
    if (bytes[0] === CLOSE) this.#onText(listener, bytes.subarray(start + 2, end));
    if (bytes[0] === PING) socket.write(clientFrame(PONG, bytes.subarray(start, end)));
    return end;
  }
}
