import type { Socket } from 'node:net';
import { StartupError } from '../../startup-error.ts';
import { type Broker, connectBroker } from './broker.ts';
import type { BrokerAddress, KafkaSettings } from './kafka-settings.ts';
import { within } from './within.ts';

const SEED_TIMEOUT_MS = 3000;

/** What all of a log's connections know of their cluster. */
export interface Cluster {
  readonly settings: KafkaSettings;
  /** Where to ask for metadata, best first. */
  seeds: BrokerAddress[];
  id?: string;
  topicId?: string;
}

const nameOf = ({ host, port }: BrokerAddress) => `${host}:${port}`;

/** Sockets to the brokers and one view of who leads what. It is never repaired: after any error it is replaced. */
export class Connection {
  readonly #cluster: Cluster;
  readonly #sockets = new Set<Socket>();
  readonly #brokers = new Map<string, Promise<Broker>>();
  readonly #seedAddress: BrokerAddress;
  #leaders: Promise<BrokerAddress[]> | undefined;
  #coordinator: Promise<Broker> | undefined;
  #closed = false;
  #intact = true;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#seedAddress = cluster.seeds[0] as BrokerAddress;
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** False once a socket has closed. kafkajs would reopen it without asking whose broker is there now. */
  get intact(): boolean {
    return this.#intact && !this.#closed;
  }

  get topic(): string {
    return this.#cluster.settings.topic;
  }

  /** Makes a request that any broker can answer. */
  async askAnyBroker<Result>(ask: (broker: Broker) => Promise<Result>): Promise<Result> {
    try {
      return await within(SEED_TIMEOUT_MS, this.#broker(this.#seedAddress).then(ask));
    } catch (error) {
      const others = this.#cluster.seeds.filter((seed) => nameOf(seed) !== nameOf(this.#seedAddress));
      this.#cluster.seeds = [...others, this.#seedAddress];
      throw error;
    }
  }

  /** The address of each partition's leader. */
  leaders(): Promise<BrokerAddress[]> {
    this.#leaders ??= this.#loadLeaders();
    return this.#leaders;
  }

  /** One piece of work for each broker that leads some of these partitions, all at once. */
  async perLeader<Result>(
    partitions: readonly number[],
    work: (leader: Promise<Broker>, partitions: number[]) => Promise<Result>,
  ): Promise<Promise<Result>[]> {
    const leaders = await this.leaders();
    const groups = new Map<BrokerAddress, number[]>();
    for (const partition of partitions) {
      const leader = leaders[partition];
      if (!leader) throw new Error(`Partition ${partition} of ${this.topic} has no leader`);
      groups.set(leader, [...(groups.get(leader) ?? []), partition]);
    }
    return [...groups].map(([leader, led]) => work(this.#broker(leader), led));
  }

  /** A topic that was deleted and created again has the same name, and other records at the same offsets. */
  async checkTopicId(): Promise<void> {
    const { id: topicId } = await this.askAnyBroker((broker) => broker.topicFacts(this.topic));
    this.#cluster.topicId ??= topicId;
    if (topicId === this.#cluster.topicId) return;
    throw new StartupError(
      `The Kafka topic ${this.topic} was deleted and created again, so the stored offsets are not its own.`,
      'Stop every node, and run `hubbub adopt-log` to go on with the new topic.',
    );
  }

  /** The broker that runs the consumer group. */
  coordinator(): Promise<Broker> {
    this.#coordinator ??= this.leaders()
      .then(() => this.askAnyBroker((broker) => broker.findGroupCoordinator({ groupId: this.topic })))
      .then(({ coordinator }) => this.#broker(coordinator));
    return this.#coordinator;
  }

  close(): void {
    this.#closed = true;
    for (const socket of this.#sockets) socket.destroy(new Error('closed by Hubbub'));
  }

  #broker(address: BrokerAddress): Promise<Broker> {
    const broker =
      this.#brokers.get(nameOf(address)) ??
      connectBroker(address, this.#cluster.settings, (socket) => {
        this.#sockets.add(socket);
        socket.once('close', () => {
          this.#sockets.delete(socket);
          this.#intact = false;
        });
        if (this.#closed) this.close();
      });
    this.#brokers.set(nameOf(address), broker);
    return broker;
  }

  async #loadLeaders(): Promise<BrokerAddress[]> {
    const cluster = this.#cluster;
    const { brokers, topicMetadata } = await this.askAnyBroker(async (broker) => {
      const metadata = await broker.metadata([this.topic]);
      cluster.id ??= metadata.clusterId;
      if (metadata.clusterId === cluster.id) return metadata;
      throw new StartupError(
        `${nameOf(this.#seedAddress)} belongs to Kafka cluster ${metadata.clusterId}, but this log is on ${cluster.id}.`,
        'Point KAFKA_BROKERS at the brokers of that cluster only.',
      );
    });
    await this.checkTopicId();
    const known = [this.#seedAddress, ...brokers, ...cluster.settings.brokers];
    cluster.seeds = [...new Map(known.map((address) => [nameOf(address), address])).values()];

    const leaders: BrokerAddress[] = [];
    for (const { partitionId, leader } of topicMetadata[0]?.partitionMetadata ?? []) {
      const address = brokers.find(({ nodeId }) => nodeId === leader);
      if (!address) throw new Error(`Partition ${partitionId} of ${this.topic} has no leader`);
      leaders[partitionId] = address;
    }
    return leaders;
  }
}
