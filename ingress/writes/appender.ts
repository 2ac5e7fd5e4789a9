import type { Addressed } from '../../api/actor-type.ts';
import { Batcher } from '../../platform/batcher.ts';
import type { Log, NewRecord } from '../../platform/log/log.ts';
import type { Telemetry } from '../../platform/telemetry/telemetry.ts';
import { encode } from '../../protocol/codec.ts';
import { ENVELOPE_VERSION, type Envelope, MAX_ENVELOPE_BYTES } from '../../protocol/envelope.ts';
import { problem } from '../../protocol/errors.ts';
import { findFault } from '../../protocol/plain-data.ts';
import type { Health } from '../admission/health.ts';

const APPEND_BYTES = 2 ** 20;
const WAITING_APPENDS = 8;
const LONGEST_GATHER_MS = 10;
const ENOUGH_COUNT = 96;
/** An event that could not even start within this time is refused, so that waits do not add up during an outage. */
const LONGEST_WAIT_MS = 3000;

export type Stamps = Pick<Envelope, 'id' | 'acceptedAt' | 'caller' | 'rules' | 'traceparent' | 'isAwaited'>;

interface Waiting extends NewRecord {
  queuedAt: number;
  isAwaited: boolean | undefined;
}

const unavailable = () => problem('unavailable', 'The event could not be stored. Retry with the same Idempotency-Key.');

/** Makes events durable, many to an append. */
export class Appender {
  readonly #appends: Batcher<Waiting>;

  constructor(log: Log, health: Health, { metrics, logger }: Telemetry) {
    const limits = {
      maxWeight: APPEND_BYTES,
      maxWaiting: WAITING_APPENDS,
      weigh: ({ value }: NewRecord) => value.length,
      longestGatherMs: LONGEST_GATHER_MS,
      isUrgent: ({ isAwaited }: Waiting) => isAwaited === true,
      enoughCount: ENOUGH_COUNT,
    };
    this.#appends = new Batcher<Waiting>(limits, async (records) => {
      if (performance.now() - (records[0]?.queuedAt ?? 0) > LONGEST_WAIT_MS) throw unavailable();
      await log.append(records).catch((error) => {
        logger.warn({ err: error }, 'an append failed');
        throw unavailable();
      });
      health.noteAppended(records);
      metrics.measure('hubbub_events_accepted_total', {}, records.length);
      metrics.measure('hubbub_batch_size', { stage: 'append' }, records.length);
      return [];
    });
  }

  append({ actor, key, message, payload }: Addressed, partition: number, stamps: Stamps): Promise<undefined> {
    const type = actor.messages.get(message);
    const fault = type ? (findFault(payload) ?? type.check(payload)) : { path: '', problem: 'is for no such message' };
    if (fault) throw new Error(`The payload${fault.path} of ${actor.name}.${message} ${fault.problem}.`);
    const { id, acceptedAt, caller, rules, traceparent, isAwaited } = stamps;
    const envelope: Envelope = {
      v: ENVELOPE_VERSION,
      id,
      actor: actor.name,
      key,
      message,
      payload,
      acceptedAt,
      caller,
      actorVersion: actor.version,
      rules,
      traceparent,
      isAwaited,
    };
    const value = encode(envelope);
    if (value.length > MAX_ENVELOPE_BYTES)
      throw problem('body_too_large', `An event must be at most ${MAX_ENVELOPE_BYTES} bytes.`);
    return this.#appends.add({ partition, key, value, isAwaited, queuedAt: performance.now() });
  }
}
