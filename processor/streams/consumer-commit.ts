import { partitionOf } from '../../protocol/partitioner.ts';
import type { DeadLetterWrite } from '../../store/dead-letters.ts';
import type { Delivery } from '../../store/delivery.ts';
import type { ConsumerAdvance } from '../../store/streams.ts';

/** What one commit of a consumer gathers. */
export class ConsumerCommit {
  readonly advances: ConsumerAdvance[] = [];
  readonly letters: DeadLetterWrite[] = [];
  /** Roughly, of the records that were read. */
  bytes = 0;
  /** The most messages that it has for any one of the log's partitions. */
  longestMail = 0;
  readonly #byKey = new Map<string, { partition: number; deliveries: Delivery[] }>();
  readonly #mailCounts: number[];

  constructor(partitionCount: number) {
    this.#mailCounts = Array(partitionCount).fill(0);
  }

  add(delivery: Delivery): void {
    let own = this.#byKey.get(delivery.key);
    if (!own) {
      own = { partition: partitionOf(delivery.key, this.#mailCounts.length), deliveries: [] };
      this.#byKey.set(delivery.key, own);
    }
    own.deliveries.push(delivery);
    this.longestMail = Math.max(this.longestMail, ++(this.#mailCounts[own.partition] as number));
  }

  /** Each key's together and in order, so that they share a batch, in which their actor's entries are written once. */
  get deliveries(): Delivery[] {
    return [...this.#byKey.values()].flatMap(({ deliveries }) => deliveries);
  }
}
