import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Bus } from '../../platform/redis/shared-tier.ts';
import type { NodeRole } from '../../platform/settings/environment.ts';
import { VERSION } from '../../platform/version.ts';
import type { Processor } from '../../processor/processor.ts';
import { decode, detach, encode } from '../../protocol/codec.ts';

const TOPIC = 'roster';
const EVERY_MS = 1000;
const FORGET_AFTER_MS = 5000;

export interface NodeReport {
  name: string;
  release: string;
  roles: NodeRole[];
  workers: ReturnType<Processor['workers']>;
}

/** Which nodes there are and what they own, as each tells the others. It is for display: nothing depends on it. */
export class Roster {
  readonly #id = randomUUID();
  readonly #others = new Map<string, { report: NodeReport; heardAt: number }>();
  readonly #describeSelf: () => NodeReport;
  readonly stop: () => void;

  constructor(bus: Bus, roles: readonly NodeRole[], processor: Processor | undefined) {
    const self = { name: `${hostname()}/${process.pid}`, release: VERSION, roles: [...roles] };
    this.#describeSelf = () => ({ ...self, workers: processor?.workers() ?? [] });
    const stopListening = bus.subscribe(TOPIC, (payload) => {
      const [id, report] = decode<[string, NodeReport]>(payload);
      if (id !== this.#id) this.#others.set(id, { report, heardAt: performance.now() });
    });
    const timer = setInterval(() => {
      bus.publish(TOPIC, detach(encode([this.#id, this.#describeSelf()])));
      for (const [id, { heardAt }] of this.#others) {
        if (performance.now() - heardAt > FORGET_AFTER_MS) this.#others.delete(id);
      }
    }, EVERY_MS).unref();
    this.stop = () => {
      stopListening();
      clearInterval(timer);
    };
  }

  /** The freshest report first, since a node that has just died still claims its partitions. */
  get nodes(): NodeReport[] {
    const others = [...this.#others.values()].sort((a, b) => b.heardAt - a.heardAt);
    return [this.#describeSelf(), ...others.map(({ report }) => report)];
  }
}
