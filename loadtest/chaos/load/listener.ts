import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import type { Violation } from '../checker.ts';
import type { Trial } from '../trial.ts';

/** It also moves on from a healthy node, which is how it gets away from a frozen one. */
const STAY_MS = 4000;
const AWAY_MS = 300;

interface Frame {
  type: string;
  cursor: string;
  resumed: boolean;
  events: { number: number }[];
}

/** Follows a channel whose events are numbered 1, 2, 3, from node to node, resuming from its cursor. */
export class Listener {
  readonly #trial: Trial;
  readonly #channel: string;
  #cursor: string | undefined;
  #heard = 0;
  /** It was told to reload, so the next number may be any later one. */
  #maySkip = false;

  constructor(trial: Trial, channel: string) {
    this.#trial = trial;
    this.#channel = channel;
  }

  /** It then listens until the trial is closed. */
  async subscribed(): Promise<void> {
    void this.#roam();
    await this.#trial.until(`${this.#channel} has a subscriber`, () => this.#cursor !== undefined);
  }

  check(sentCount: number): Violation[] {
    if (this.#heard === sentCount || this.#maySkip) return [];
    return [{ kind: 'lost', detail: `${this.#channel} pushed ${this.#heard} of ${sentCount} events` }];
  }

  async #roam(): Promise<void> {
    for (; !this.#trial.signal.aborted; await sleep(AWAY_MS)) {
      const node = this.#trial.balancer.pick();
      if (node) await this.#visit(node.url);
    }
  }

  async #visit(url: string): Promise<void> {
    const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/ws`);
    const leaving = setTimeout(() => socket.terminate(), STAY_MS * (0.5 + Math.random()));
    socket.on('error', () => {});
    socket.on('open', () =>
      socket.send(JSON.stringify({ type: 'subscribe', channel: this.#channel, cursor: this.#cursor })),
    );
    socket.on('message', (data: Buffer) => this.#hear(JSON.parse(data.toString())));
    await new Promise((resolve) => socket.on('close', resolve));
    clearTimeout(leaving);
  }

  #hear({ type, cursor, resumed, events }: Frame): void {
    if (type !== 'subscribed' && type !== 'events') return;
    if (type === 'subscribed' && this.#cursor !== undefined) {
      this.#trial.count(resumed ? 'sockets resumed' : 'sockets told to reload');
      this.#maySkip ||= !resumed;
    }
    for (const { number } of events ?? []) {
      const detail = `${this.#channel} pushed ${number} after ${this.#heard}`;
      if (number <= this.#heard) this.#trial.violate('went back', detail);
      else if (number > this.#heard + 1 && !this.#maySkip) this.#trial.violate('silent gap', detail);
      this.#heard = number;
      this.#maySkip = false;
    }
    this.#cursor = cursor;
  }
}
