// Reaches into kafkajs, whose version is pinned for that reason. Hubbub uses its Broker class, which makes one
// request to one broker. Its producer and consumer can lose records: see docs/kafka.md.

import { createRequire } from 'node:module';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import kafkajs from 'kafkajs';
import type { TopicRecord } from '../topic.ts';
import './codecs.ts';
import type { BrokerAddress, KafkaSettings } from './kafka-settings.ts';
import { configureTopicRequest, emptyBatchRequest, type TopicFacts, topicFactsRequest } from './newer-requests.ts';

const require = createRequire(import.meta.url);
const KafkaJsBroker = require('kafkajs/src/broker');
const ConnectionPool = require('kafkajs/src/network/connectionPool');
const RequestQueue = require('kafkajs/src/network/requestQueue');

// Left alone, this sets a 1 ms timer again and again on every connection, even with nothing to send.
const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) scheduleCheck.call(this);
};

/** `type` is the protocol's name for the error code. */
export type KafkaError = Error & { type?: string; partition?: number; broker?: string; errors?: KafkaError[] };

export interface FetchedPartition {
  partition: number;
  highWatermark: string;
  lastStableOffset: string;
  abortedTransactions: { producerId: string; firstOffset: string }[];
  messages: {
    offset: string;
    timestamp: string;
    key: Buffer | null;
    value: Buffer | null;
    headers?: TopicRecord['headers'];
    isControlRecord: boolean;
    batchContext: { producerId: string; inTransaction: boolean; firstOffset?: string; lastOffsetDelta?: number };
  }[];
}

type Member = { groupId: string; memberId: string };
type Topics<Partition> = { topics: { topic: string; partitions: Partition[] }[] };
type Responses<Partition> = Promise<{ responses: { partitions: Partition[] }[] }>;
export type PartitionOffset = { partition: number; offset: string };

/** Each call rejects when its response holds an error code, for any partition. */
export interface Broker extends Pick<kafkajs.Broker, 'connect' | 'produce' | 'offsetCommit'> {
  metadata(topics: string[]): Promise<kafkajs.BrokerMetadata & { clusterId: string }>;
  /** By the number of each request that the broker knows. */
  readonly versions: Record<number, { maxVersion: number } | undefined>;
  topicFacts(topic: string): Promise<TopicFacts>;
  configureTopic(topic: string, settings: [name: string, value: string][]): Promise<unknown>;
  fetch(request: Parameters<kafkajs.Broker['fetch']>[0]): Responses<FetchedPartition>;
  passEmptyBatch(topic: string, partition: number, offset: number): Promise<number>;
  listOffsets(
    request: { isolationLevel: number } & Topics<{ partition: number; timestamp: number }>,
  ): Responses<PartitionOffset>;
  offsetFetch(request: { groupId: string } & Topics<{ partition: number }>): Responses<PartitionOffset>;
  deleteRecords(request: Topics<PartitionOffset>): Promise<unknown>;
  createTopics(request: { topics: kafkajs.ITopicConfig[] }): Promise<unknown>;
  describeConfigs(request: { resources: kafkajs.ResourceConfigQuery[] }): Promise<kafkajs.DescribeConfigResponse>;
  findGroupCoordinator(request: { groupId: string }): Promise<{ coordinator: BrokerAddress }>;
  joinGroup(
    request: Member & { sessionTimeout: number; rebalanceTimeout: number; groupProtocols: kafkajs.GroupState[] },
  ): Promise<{ memberId: string; generationId: number; members: kafkajs.GroupMember[] }>;
  syncGroup(
    request: Member & { generationId: number; groupAssignment: kafkajs.GroupMemberAssignment[] },
  ): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: Member & { groupGenerationId: number }): Promise<unknown>;
  leaveGroup(request: Member): Promise<unknown>;
}

// Every failure reaches the caller as an error, so kafkajs's own log would only repeat it.
const logger = new kafkajs.Kafka({ brokers: [], logLevel: kafkajs.logLevel.NOTHING }).logger();

/** Requests have no timeout of their own. They reject when their socket, handed to `onSocket`, is destroyed. */
export async function connectBroker(
  { host, port }: BrokerAddress,
  { tls, sasl }: KafkaSettings,
  onSocket: (socket: Socket) => void,
): Promise<Broker> {
  const socketFactory: kafkajs.ISocketFactory = ({ onConnect }) => {
    const socket = tls
      ? connectTls({ host, port, servername: isIP(host) ? undefined : host, ...tls }, onConnect)
      : connect({ host, port }, onConnect);
    onSocket(socket);
    return socket.setNoDelay(true).setKeepAlive(true, 30_000);
  };
  const timeouts = { connectionTimeout: 3000, enforceRequestTimeout: false };
  const connectionPool = new ConnectionPool({
    host,
    port,
    sasl,
    socketFactory,
    logger,
    clientId: 'hubbub',
    ...timeouts,
  });
  const broker: Broker = new KafkaJsBroker({ connectionPool, logger, allowAutoTopicCreation: false });
  broker.topicFacts = (topic) => connectionPool.send(topicFactsRequest(topic));
  broker.configureTopic = (topic, settings) => connectionPool.send(configureTopicRequest(topic, settings));
  broker.passEmptyBatch = (...place) => connectionPool.send(emptyBatchRequest(...place));
  await broker.connect();
  return broker;
}
