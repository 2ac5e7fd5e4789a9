import type { Database } from '../platform/database/database.ts';
import { isWriteRefusal } from '../platform/database/failures.ts';
import { Pump } from '../platform/pump.ts';
import type { Logger } from '../platform/telemetry/logger.ts';

const LOOK_EVERY_MS = 250;
const RETRY_EVERY_MS = 1000;
/** About a megabyte in a new file. An update could fit in a page that the disk already holds. */
const PROBE = [
  { text: 'create unlogged table hubbub.probe as select generate_series(1, 30000)' },
  { text: 'drop table hubbub.probe' },
];

/** Knows whether the database takes writes. It tries one at the start, and after any pool has had one refused. */
export class WriteWatch {
  /** Why it takes none. */
  refusal: string | undefined;
  readonly #pump: Pump;

  constructor(db: Database, refusalCount: () => number, logger: Logger) {
    let seenCount = -1;
    this.#pump = new Pump('trying a write', logger, async () => {
      const count = refusalCount();
      if (count === seenCount && !this.refusal) return { againInMs: LOOK_EVERY_MS };
      const refusal = await db.batch(PROBE).then(
        () => undefined,
        (error: Error) => (isWriteRefusal(error) ? error.message : Promise.reject(error)),
      );
      if (refusal && !this.refusal) logger.error({ reason: refusal }, 'The database takes no writes');
      if (!refusal && this.refusal) logger.info('The database takes writes again');
      this.refusal = refusal;
      seenCount = count;
      return { againInMs: RETRY_EVERY_MS };
    });
    this.#pump.wake();
  }

  stop(): Promise<void> {
    return this.#pump.stop();
  }
}
