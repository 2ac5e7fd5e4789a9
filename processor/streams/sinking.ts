import { type OutgoingRecord, RecordsRefused, type Topic } from '../../platform/log/topic.ts';
import type { Pace } from '../../platform/pump.ts';
import type { SinkConfig } from '../../platform/settings/engine-config.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import type { Delivery } from '../../store/delivery.ts';
import { deleteSinkRows, giveUpSinkRows, loadSinkRows, type SinkPayload } from '../../store/sink-events.ts';
import { REOPEN_EVERY_MS, type Stream, type StreamServices } from './stream-loop.ts';

const POLL_EVERY_MS = 500;
const GATHER_MS = 10;

/** In CloudEvents' structured mode for Kafka. */
function cloudEventOf({ id, acceptedAt, traceparent, payload }: Delivery): OutgoingRecord {
  const { channel, kind, json } = payload as SinkPayload;
  const attributes = JSON.stringify({
    specversion: '1.0',
    id,
    source: '/hubbub',
    type: kind,
    subject: channel,
    time: new Date(acceptedAt).toISOString(),
    datacontenttype: 'application/json',
    traceparent,
  });
  return {
    key: channel,
    value: Buffer.from(`${attributes.slice(0, -1)},"data":${json}}`),
    headers: { 'content-type': 'application/cloudevents+json; charset=UTF-8', ...(traceparent && { traceparent }) },
  };
}

/** Sends a sink's events, oldest first, from one node. A second sender during a handover can only repeat some. */
export class Sinking implements Stream {
  readonly name: Stream['name'];
  readonly #sink: SinkConfig;
  readonly #services: StreamServices;
  #opened: { topic: Topic; at: number } | undefined;

  constructor(sink: SinkConfig, services: StreamServices) {
    this.name = `sink/${sink.name}`;
    this.#sink = sink;
    this.#services = services;
  }

  forget(): void {
    this.#opened?.topic.close();
    this.#opened = undefined;
  }

  async step(owned: readonly number[]): Promise<Pace | undefined> {
    const { db, config, clock, meter, committed } = this.#services;
    const sink = this.#sink.name;
    if (!owned.includes(partitionOf(sink, config.partitions))) return undefined;
    const topic = await this.#open();
    const rows = await loadSinkRows(db, sink);
    if (rows.length === 0) return { againInMs: POLL_EVERY_MS };
    const deliveries = rows.flatMap((row) => row.deliveries);
    const refusals = new Map(await this.#send(topic, deliveries));
    const reasonFor = ({ id }: Delivery) => refusals.get(id);
    if (refusals.size === 0) await deleteSinkRows(db, sink, rows);
    else await giveUpSinkRows(db, sink, rows, { reasonFor, partitionCount: config.partitions, now: clock() });
    meter.measure('hubbub_sink_events_total', { sink }, deliveries.length - refusals.size);
    committed([]);
    return { againInMs: 0, gatherMs: GATHER_MS };
  }

  async #open(): Promise<Topic> {
    if (this.#opened && performance.now() - this.#opened.at < REOPEN_EVERY_MS) return this.#opened.topic;
    const { brokers, config } = this.#services;
    this.forget();
    const topic = (await brokers.open(this.#sink.topic, config.partitions)) as Topic;
    this.#opened = { topic, at: performance.now() };
    return topic;
  }

  /** Halves what the topic refuses, since it may take less at once. Gives why it refused single events, by id. */
  async #send(topic: Topic, deliveries: readonly Delivery[]): Promise<[id: string, reason: string][]> {
    try {
      await topic.append(deliveries.map(cloudEventOf));
      return [];
    } catch (error) {
      if (!(error instanceof RecordsRefused)) throw error;
      if (deliveries.length === 1)
        return deliveries.map(({ id }) => [id, `${this.#sink.topic} refused it: ${error.message}`]);
      const half = deliveries.length >> 1;
      return [
        ...(await this.#send(topic, deliveries.slice(0, half))),
        ...(await this.#send(topic, deliveries.slice(half))),
      ];
    }
  }
}
