import { getOrCreate } from '../../platform/maps.ts';
import type { SpanRecord } from '../../platform/telemetry/spans.ts';
import type { Outcome } from '../../protocol/envelope.ts';
import type { Ids } from '../../protocol/ids.ts';
import type { Failure, Item } from '../../store/delivery.ts';
import { sourceName, splitName } from '../../store/entries.ts';

/** The sampled turns of one batch. */
export class BatchTraces {
  readonly #turns: { item: Item; self: string; ending: Outcome | Failure }[] = [];
  readonly #bySource = new Map<string, Set<string>>();

  add(item: Item, self: string, ending: Outcome | Failure, writtenEntries: Iterable<string>): void {
    this.#turns.push({ item, self, ending });
    for (const entry of writtenEntries) {
      const source = sourceName({ actorType: item.delivery.actor, collection: splitName(entry)[0] });
      getOrCreate(this.#bySource, `${item.partition}/${source}`, () => new Set()).add(self);
    }
  }

  /** The spans that projections of these changes continue. */
  parentsOf(partition: number, source: string): string[] {
    return [...(this.#bySource.get(`${partition}/${source}`) ?? [])];
  }

  /** A turn's span covers its whole batch, since nothing of it counts before the commit. */
  spans(ids: Ids, startedAt: number, endedAt: number, batchSize: number): SpanRecord[] {
    return this.#turns.flatMap(({ item, self, ending }): SpanRecord[] => {
      const { actor, message, acceptedAt, traceparent, caller, id, kind } = item.delivery;
      const parent = traceparent as string;
      const place = { 'messaging.destination.partition.id': String(item.partition) };
      const attributes = {
        ...place,
        ...(kind === 'event' && { 'hubbub.event_id': ids.eventId(id, item.partition, caller?.id ?? '') }),
        'hubbub.status': 'status' in ending ? ending.status : 'failed',
        'messaging.batch.message_count': batchSize,
      };
      const errorCode = 'code' in ending ? ending.code : undefined;
      const waitedFrom = Math.min(acceptedAt, startedAt);
      return [
        {
          name: `wait ${item.from}`,
          kind: 'internal',
          parent,
          startedAt: waitedFrom,
          endedAt: startedAt,
          attributes: place,
        },
        {
          name: `process ${actor}.${message}`,
          kind: 'consumer',
          parent,
          self,
          startedAt,
          endedAt,
          attributes,
          errorCode,
        },
      ];
    });
  }
}
