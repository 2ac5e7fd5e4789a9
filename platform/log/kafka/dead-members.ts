// Kafka waits a whole session, 6 s at least, for a member that has died. Its connection to Redis closes at once, and
// stays open while it is only busy or frozen. So each member listens on a topic of its own, and the others take it out
// of the group when nobody listens there any more. A mistake costs a rebalance, and the database fences any overlap.

import type { Logger } from '../../telemetry/logger.ts';
import type { Presence } from '../log.ts';
import type { KafkaError } from './broker.ts';
import { Client } from './client.ts';
import type { Cluster } from './connection.ts';

const LOOK_EVERY_MS = 200;
/** Long enough for a live node to connect again. */
const MISSED_LOOKS = 5;
const EVICT_TIMEOUT_MS = 2000;

const topicOf = (memberId: string) => `member:${memberId}`;

export class DeadMemberWatch {
  readonly #client: Client;
  readonly #presence: Presence;
  readonly #logger: Logger;
  #self: { id: string; leave(): void } | undefined;
  /** Looks missed in a row, or undefined until a member has been seen: it may be of a release that never listens. */
  #others = new Map<string, number | undefined>();

  constructor(cluster: Cluster, presence: Presence, logger: Logger) {
    this.#client = new Client(cluster);
    this.#presence = presence;
    this.#logger = logger;
    void this.#run();
  }

  setMembers(ownId: string, memberIds: readonly string[]): void {
    if (this.#client.closed) return;
    if (this.#self?.id !== ownId) {
      this.#self?.leave();
      this.#self = { id: ownId, leave: this.#presence.subscribe(topicOf(ownId), () => {}) };
    }
    this.#others = new Map(memberIds.filter((id) => id !== ownId).map((id) => [id, this.#others.get(id)]));
  }

  stop(): void {
    this.#client.close();
    this.#self?.leave();
  }

  async #run(): Promise<void> {
    while (!this.#client.closed) {
      if (this.#self && this.#others.size > 0) await this.#look(this.#self.id, this.#others);
      await this.#client.wait(LOOK_EVERY_MS);
    }
  }

  async #look(ownId: string, others: Map<string, number | undefined>): Promise<void> {
    const ids = [...others.keys()];
    const [own, ...counts] = await this.#presence.countListeners([ownId, ...ids].map(topicOf));
    for (const [index, id] of ids.entries()) {
      const missed = others.get(id);
      // When this node is missing too, it is Redis that failed.
      if (!own) others.set(id, undefined);
      else if (counts[index]) others.set(id, 0);
      else if (missed !== undefined && missed + 1 < MISSED_LOOKS) others.set(id, missed + 1);
      else if (missed !== undefined && others.delete(id)) await this.#evict(id);
    }
  }

  async #evict(memberId: string): Promise<void> {
    try {
      await this.#client.retry(EVICT_TIMEOUT_MS, async (connection) => {
        await (await connection.coordinator()).leaveGroup({ groupId: connection.topic, memberId }).then(
          () => this.#logger.warn({ memberId }, 'Took a node that has died out of the Kafka consumer group'),
          // It has left, or another member was first.
          (error: KafkaError) => (error.type === 'UNKNOWN_MEMBER_ID' ? undefined : Promise.reject(error)),
        );
      });
    } catch (error) {
      this.#logger.debug({ err: error }, "Could not evict a member, which its session's end will do");
    }
  }
}
