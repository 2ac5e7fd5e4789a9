// Requests that kafkajs lacks, in the form that its connections send.
import { createRequire } from 'node:module';
import kafkajs from 'kafkajs';

const require = createRequire(import.meta.url);
const Decoder = require('kafkajs/src/protocol/decoder');
const Encoder = require('kafkajs/src/protocol/encoder');
const fetchRequest = require('kafkajs/src/protocol/requests/fetch/v4/request');
const { createErrorFromCode } = require('kafkajs/src/protocol/error');

export const METADATA = { apiKey: 3, apiVersion: 10, apiName: 'Metadata' };
export const DELETE_RECORDS = { apiKey: 21, apiVersion: 0, apiName: 'DeleteRecords' };
export const ALTER_CONFIGS = { apiKey: 44, apiVersion: 0, apiName: 'IncrementalAlterConfigs' };

export interface TopicFacts {
  /** Kafka gives a topic a new id each time that it is created. */
  id: string;
  /** Of the partition that has fewest. */
  replicaCount: number;
  /** A bit for each of kafkajs's AclOperationTypes that this user may do. Negative if the broker does not tell. */
  rights: number;
}

/** The first version with topic ids. kafkajs ends at 6, so this also adds the header's tagged fields. */
export function topicFactsRequest(topic: string) {
  const [noTags, oneTopic, idBytes] = [0, 2, 16];
  const body = new Encoder().writeUVarInt(noTags).writeUVarInt(oneTopic);
  // An empty id, so that the name counts. The flags ask Kafka to create nothing, and for the rights on the topic alone.
  body.writeInt64(0).writeInt64(0).writeUVarIntString(topic).writeUVarInt(noTags);
  body.writeBoolean(false).writeBoolean(false).writeBoolean(true).writeUVarInt(noTags);

  function decode(bytes: Buffer) {
    const answer = new Decoder(bytes);
    const readNodeIds = (): number[] => answer.readUVarIntArray(() => answer.readInt32());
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
    const id = answer.readBytes(idBytes).toString('base64url');
    answer.readBoolean();
    const replicaCounts: number[] = answer.readUVarIntArray(() => {
      // An error code, the partition, its leader and the leader's epoch.
      answer.forward(2 + 4 + 4 + 4);
      const [replicas] = [readNodeIds(), readNodeIds(), readNodeIds()];
      answer.readTaggedFields();
      return replicas.length;
    });
    const facts: TopicFacts = { id, replicaCount: Math.min(...replicaCounts), rights: answer.readInt32() };
    return { clientSideThrottleTime, facts };
  }

  return {
    request: { ...METADATA, encode: () => body },
    response: { decode, parse: ({ facts }: { facts: TopicFacts }) => facts },
  };
}

/** Unlike the request that kafkajs has, it leaves the topic's other settings as they are. */
export function configureTopicRequest(topic: string, settings: [name: string, value: string][]) {
  const setValue = 0;
  const changes = settings.map(([name, value]) =>
    new Encoder().writeString(name).writeInt8(setValue).writeString(value),
  );
  const resource = new Encoder().writeInt8(kafkajs.ConfigResourceTypes.TOPIC).writeString(topic).writeArray(changes);
  const body = new Encoder().writeArray([resource]).writeBoolean(false);

  function decode(bytes: Buffer) {
    const answer = new Decoder(bytes);
    const clientSideThrottleTime = answer.readInt32();
    // The count of results, which is one.
    answer.readInt32();
    return { clientSideThrottleTime, errorCode: answer.readInt16() };
  }
  function parse({ errorCode }: { errorCode: number }) {
    if (errorCode !== 0) throw createErrorFromCode(errorCode);
  }

  return { request: { ...ALTER_CONFIGS, encode: () => body }, response: { decode, parse } };
}

/**
 * Gives the offset after the batch at `offset` if compaction has left that without records, and otherwise `offset`.
 * kafkajs's fetch shows nothing of such a batch, so a reader would ask for it again and again.
 */
export function emptyBatchRequest(topic: string, partition: number, offset: number) {
  // Kafka sends the first batch whole, however few bytes are asked for.
  const topics = [{ topic, partitions: [{ partition, fetchOffset: String(offset), maxBytes: 1 }] }];

  function decode(bytes: Buffer) {
    const answer = new Decoder(bytes);
    const clientSideThrottleTime = answer.readInt32();
    if (answer.readInt32() === 0) return { clientSideThrottleTime };
    answer.readString();
    // The count of partitions, the partition, an error code, and the high and the stable offset.
    answer.forward(4 + 4 + 2 + 8 + 8);
    answer.readArray(() => answer.forward(8 + 8));
    return { clientSideThrottleTime, batch: answer.readBytes() as Buffer | null };
  }
  function parse({ batch }: { batch?: Buffer | null }): number {
    const [magicAt, lastDeltaAt, countAt] = [16, 23, 57];
    if (!batch || batch.length < countAt + 4 || batch[magicAt] !== 2 || batch.readInt32BE(countAt) > 0) return offset;
    return Number(batch.readBigInt64BE()) + batch.readInt32BE(lastDeltaAt) + 1;
  }

  const request = fetchRequest({ replicaId: -1, maxWaitTime: 0, minBytes: 0, maxBytes: 1, topics });
  return { request, response: { decode, parse } };
}
