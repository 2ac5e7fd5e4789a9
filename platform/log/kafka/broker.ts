// The only file that reaches into kafkajs, whose version is pinned for that reason. Hubbub uses its Broker class,
// which makes one request to one broker. Its producer and consumer can lose records: see docs/kafka.md.
import { createRequire } from 'node:module';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { gzipSync, unzipSync } from 'node:zlib';
import kafkajs from 'kafkajs';
import { compressFrameSync, decompressFrameSync } from 'lz4-napi';
import type { BrokerAddress, KafkaSettings } from './kafka-settings.ts';

const require = createRequire(import.meta.url);
const KafkaJsBroker = require('kafkajs/src/broker');
const ConnectionPool = require('kafkajs/src/network/connectionPool');
const Decoder = require('kafkajs/src/protocol/decoder');
const Encoder = require('kafkajs/src/protocol/encoder');
const RequestQueue = require('kafkajs/src/network/requestQueue');

// Left alone, this sets a 1 ms timer again and again on every connection, even with nothing to send.
const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) scheduleCheck.call(this);
};

export const LZ4 = kafkajs.CompressionTypes.LZ4;
// kafkajs awaits each batch in turn. Through the thread pool, a busy node would not finish a fetch of thousands of
// small batches before its timeout, and would ask for the same ones for ever.
kafkajs.CompressionCodecs[LZ4] = () => ({
  compress: (encoder: { buffer: Buffer }) => compressFrameSync(encoder.buffer),
  decompress: (buffer: Buffer) => decompressFrameSync(buffer),
});
kafkajs.CompressionCodecs[kafkajs.CompressionTypes.GZIP] = () => ({
  compress: (encoder: { buffer: Buffer }) => gzipSync(encoder.buffer),
  decompress: (buffer: Buffer) => unzipSync(buffer),
});

/** `type` is the protocol's name for the error code. */
export type KafkaError = Error & { type?: string; partition?: number; broker?: string; errors?: KafkaError[] };

export interface FetchedPartition {
  partition: number;
  abortedTransactions: { producerId: string; firstOffset: string }[];
  messages: {
    offset: string;
    value: Buffer | null;
    isControlRecord: boolean;
    batchContext: { producerId: string; inTransaction: boolean };
  }[];
}

type Member = { groupId: string; memberId: string };
type Topics<Partition> = { topics: { topic: string; partitions: Partition[] }[] };
type Responses<Partition> = Promise<{ responses: { partitions: Partition[] }[] }>;
export type PartitionOffset = { partition: number; offset: string };

/** Each call rejects when its response holds an error code, for any partition. */
export interface Broker extends Pick<kafkajs.Broker, 'connect' | 'produce' | 'offsetCommit'> {
  metadata(topics: string[]): Promise<kafkajs.BrokerMetadata & { clusterId: string }>;
  /** Kafka gives a topic a new id each time that it is created. */
  topicId(topic: string): Promise<string>;
  fetch(request: Parameters<kafkajs.Broker['fetch']>[0]): Responses<FetchedPartition>;
  listOffsets(request: Topics<{ partition: number; timestamp: number }>): Responses<PartitionOffset>;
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

/** Metadata version 10, the first with topic ids. kafkajs ends at 6, so this also adds the header's tagged fields. */
function topicIdRequest(topic: string) {
  const [noTags, oneTopic, idBytes] = [0, 2, 16];
  const body = new Encoder().writeUVarInt(noTags).writeUVarInt(oneTopic);
  // An empty id, so that the name counts. The three flags ask Kafka to create nothing and to list no rights.
  body.writeInt64(0).writeInt64(0).writeUVarIntString(topic).writeUVarInt(noTags);
  body.writeBoolean(false).writeBoolean(false).writeBoolean(false).writeUVarInt(noTags);

  function decode(bytes: Buffer) {
    const answer = new Decoder(bytes);
    answer.readTaggedFields();
    const clientSideThrottleTime = answer.readInt32();
    // Past each broker's id, host, port and rack, the cluster's id, the controller's, and the count of topics.
    answer.readUVarIntArray(() => {
      answer.readInt32();
      answer.readUVarIntString();
      answer.readInt32();
      answer.readUVarIntString();
      answer.readTaggedFields();
    });
    answer.readUVarIntString();
    answer.readInt32();
    answer.readUVarInt();
    const errorCode = answer.readInt16();
    answer.readUVarIntString();
    if (errorCode !== 0) throw new Error(`Kafka gave error ${errorCode} for the id of ${topic}`);
    return { clientSideThrottleTime, id: answer.readBytes(idBytes).toString('base64url') };
  }

  return {
    request: { apiKey: 3, apiVersion: 10, apiName: 'Metadata', encode: () => body },
    response: { decode, parse: ({ id }: { id: string }) => id },
  };
}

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
  broker.topicId = (topic) => connectionPool.send(topicIdRequest(topic));
  await broker.connect();
  return broker;
}
