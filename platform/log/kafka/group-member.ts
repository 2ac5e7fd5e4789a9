import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { StartupError } from '../../startup-error.ts';
import type { Logger } from '../../telemetry/logger.ts';
import { OutageLog } from '../../telemetry/outage-log.ts';
import type { Broker, KafkaError, PartitionOffset } from './broker.ts';
import { Client } from './client.ts';
import type { Cluster } from './connection.ts';
import { assignStickily } from './sticky-assignment.ts';
import { within } from './within.ts';

/** The least that brokers allow by default. The partitions of a node that is frozen or cut off wait this long. */
const SESSION_TIMEOUT_MS = 6000;
const REBALANCE_TIMEOUT_MS = 10_000;
/** Heartbeats are how a member learns of a rebalance, so they set the length of a handover. */
const HEARTBEAT_INTERVAL_MS = 300;
const REQUEST_TIMEOUT_MS = 3000;
const LEAVE_TIMEOUT_MS = 2500;

const { MemberMetadata, MemberAssignment } = kafkajs.AssignerProtocol;

export interface GroupListener {
  joined(ownId: string, memberIds: string[]): void;
  /** Not called for a rebalance that left this member's partitions with it throughout. */
  assigned(partitions: number[]): void;
  progress(): PartitionOffset[];
  failed(error: Error): void;
}

/** This node's place in the Kafka consumer group. It keeps its member id when it has to connect again. */
export class GroupMember {
  readonly #client: Client;
  readonly #topic: string;
  readonly #partitionCount: number;
  readonly #listener: GroupListener;
  readonly #outage: OutageLog;
  readonly #leaving = new AbortController();
  readonly #finished: Promise<void>;
  #memberId = '';
  #generation = -1;
  #mustJoin = true;
  #partitions: number[] = [];
  #committed = '';
  #heardAt = 0;

  constructor(cluster: Cluster, listener: GroupListener, logger: Logger, mayJoin?: Promise<unknown>) {
    this.#client = new Client(cluster);
    this.#topic = cluster.settings.topic;
    this.#partitionCount = cluster.settings.partitionCount;
    this.#listener = listener;
    this.#outage = new OutageLog(logger, 'take part in the Kafka consumer group');
    this.#finished = this.#run(mayJoin);
  }

  async leave(): Promise<void> {
    this.#leaving.abort();
    // If Kafka cannot be told, the session's timeout hands the partitions over instead.
    await within(LEAVE_TIMEOUT_MS, this.#finished).catch(() => {});
    this.#client.close();
  }

  async #run(mayJoin: Promise<unknown> | undefined): Promise<void> {
    const { signal } = this.#leaving;
    await Promise.race([mayJoin, once(signal, 'abort')]);
    while (!signal.aborted) {
      try {
        await this.#client.attempt(async (connection) => {
          await this.#step(await within(REQUEST_TIMEOUT_MS, connection.coordinator()));
        });
        this.#heardAt = performance.now();
        this.#outage.succeeded();
        if (this.#mustJoin) continue;
      } catch (error) {
        if (!signal.aborted) this.#stepFailed(error as KafkaError);
      }
      await sleep(HEARTBEAT_INTERVAL_MS, undefined, { signal }).catch(() => {});
    }
    if (!this.#memberId) return;
    await this.#client.retry(LEAVE_TIMEOUT_MS, async (connection) => {
      const coordinator = await connection.coordinator();
      await this.#commit(coordinator).catch((error) => this.#noteRebalance(error));
      await coordinator
        .leaveGroup({ groupId: this.#topic, memberId: this.#memberId })
        .catch((error) => this.#noteRebalance(error));
    });
  }

  async #step(coordinator: Broker): Promise<void> {
    try {
      if (this.#mustJoin) await within(REBALANCE_TIMEOUT_MS + REQUEST_TIMEOUT_MS, this.#join(coordinator));
      else await within(REQUEST_TIMEOUT_MS, this.#heartbeat(coordinator));
    } catch (error) {
      this.#noteRebalance(error as KafkaError);
    }
  }

  /** Throws any error that is not the coordinator's way of asking this member to join again. */
  #noteRebalance(error: KafkaError): void {
    if (!/REBALANCE_IN_PROGRESS|ILLEGAL_GENERATION|UNKNOWN_MEMBER_ID/.test(error.type ?? '')) throw error;
    this.#mustJoin = true;
    if (error.type !== 'UNKNOWN_MEMBER_ID') return;
    this.#memberId = '';
    this.#giveUpPartitions();
  }

  #stepFailed(error: KafkaError): void {
    if (error instanceof StartupError) {
      this.#listener.failed(error);
    } else if (/INVALID_SESSION_TIMEOUT|INCONSISTENT_GROUP_PROTOCOL|AUTHORIZATION_FAILED/.test(error.type ?? '')) {
      const problem = `Kafka does not let Hubbub into the consumer group ${this.#topic}: ${error.type}.`;
      const remedy = `The group must be Hubbub's alone, readable by its user, and allow ${SESSION_TIMEOUT_MS} ms sessions (group.min.session.timeout.ms).`;
      this.#listener.failed(new StartupError(problem, remedy, { cause: error }));
    } else {
      this.#outage.failed(error);
      // By now the coordinator may have given them to another node.
      if (performance.now() - this.#heardAt > SESSION_TIMEOUT_MS) this.#giveUpPartitions();
    }
  }

  #giveUpPartitions(): void {
    this.#mustJoin = true;
    if (this.#partitions.length === 0) return;
    this.#partitions = [];
    this.#listener.assigned([]);
  }

  async #join(coordinator: Broker): Promise<void> {
    const groupId = this.#topic;
    const userData = Buffer.from(JSON.stringify(this.#partitions));
    const { memberId, generationId, members } = await coordinator.joinGroup({
      groupId,
      memberId: this.#memberId,
      sessionTimeout: SESSION_TIMEOUT_MS,
      rebalanceTimeout: REBALANCE_TIMEOUT_MS,
      groupProtocols: [
        { name: 'hubbub-sticky', metadata: MemberMetadata.encode({ version: 0, topics: [this.#topic], userData }) },
      ],
    });
    this.#memberId = memberId;
    // Only the group's leader is told the members; the others send an empty assignment.
    const groupAssignment = this.#assign(members);
    const { memberAssignment } = await coordinator.syncGroup({ groupId, memberId, generationId, groupAssignment });
    const share = MemberAssignment.decode(memberAssignment);
    const partitions = share?.assignment[this.#topic] ?? [];
    this.#listener.joined(memberId, String(share?.userData ?? '').match(/\S+/g) ?? []);
    // In a generation that this member missed, another may have owned them.
    const keptThroughout = generationId === this.#generation + 1 && partitions.join() === this.#partitions.join();
    this.#generation = generationId;
    this.#partitions = partitions;
    this.#mustJoin = false;
    this.#committed = '';
    if (!keptThroughout) this.#listener.assigned(partitions);
  }

  #assign(members: kafkajs.GroupMember[]): kafkajs.GroupMemberAssignment[] {
    const held = members.map(({ memberMetadata }) =>
      JSON.parse(String(MemberMetadata.decode(memberMetadata)?.userData)),
    );
    const shares = assignStickily(this.#partitionCount, held);
    const userData = Buffer.from(members.map(({ memberId }) => memberId).join(' '));
    return members.map(({ memberId }, at) => ({
      memberId,
      memberAssignment: MemberAssignment.encode({
        version: 0,
        assignment: { [this.#topic]: shares[at] ?? [] },
        userData,
      }),
    }));
  }

  async #heartbeat(coordinator: Broker): Promise<void> {
    await this.#commit(coordinator);
    await coordinator.heartbeat(this.#membership());
  }

  async #commit(coordinator: Broker): Promise<void> {
    const partitions = this.#listener.progress();
    const summary = JSON.stringify(partitions);
    if (partitions.length === 0 || summary === this.#committed) return;
    await coordinator.offsetCommit({ ...this.#membership(), topics: [{ topic: this.#topic, partitions }] });
    this.#committed = summary;
  }

  #membership() {
    return { groupId: this.#topic, memberId: this.#memberId, groupGenerationId: this.#generation };
  }
}
