import type { Clock } from '../../platform/clock.ts';
import { HOUR_MS } from '../../platform/clock.ts';
import type { Database } from '../../platform/database/database.ts';
import { toError } from '../../platform/errors.ts';
import type { Brokers } from '../../platform/log/topic.ts';
import { type Pace, Pump } from '../../platform/pump.ts';
import type { EngineConfig } from '../../platform/settings/engine-config.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import type { Meter } from '../../platform/telemetry/measurements.ts';
import { noteProblem, type StreamName } from '../../store/streams.ts';

/** How soon a topic's new partitions are noticed. */
export const REOPEN_EVERY_MS = 10_000;
/** A leader change or a handover is over by then, and is not worth showing. */
const QUIET_FAILURES = 2;

export interface StreamServices {
  db: Database;
  brokers: Brokers;
  clock: Clock;
  logger: Logger;
  config: EngineConfig;
  meter: Meter;
  /** Something was committed, and these partitions have new mail. */
  committed(mail: readonly number[]): void;
}

/** One consumer's or sink's work on one node. */
export interface Stream {
  name: StreamName;
  /** Is given the log's partitions that this node owns. Gives nothing if none of the work falls to those. */
  step(owned: readonly number[]): Promise<Pace | undefined>;
  /** Closes its topic and drops all that it has read. */
  forget(): void;
}

/** Runs a stream on its own, so that one topic's outage delays no other, and keeps its problem where status finds it. */
export function streamPump(stream: Stream, owned: () => readonly number[], { db, logger }: StreamServices): Pump {
  let failureCount = 0;
  let mayShowProblem = true;
  return new Pump(stream.name, logger, async () => {
    try {
      const pace = await stream.step(owned());
      if (!pace) stream.forget();
      else if (mayShowProblem) await noteProblem(db, stream.name, undefined);
      failureCount = 0;
      mayShowProblem = !pace;
      return pace ?? { againInMs: HOUR_MS };
    } catch (error) {
      stream.forget();
      mayShowProblem = true;
      if (++failureCount >= QUIET_FAILURES) await noteProblem(db, stream.name, toError(error).message);
      throw error;
    }
  });
}
