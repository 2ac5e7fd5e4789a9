import { uptime as machineUptime } from 'node:os';
import type { Clock } from '../clock.ts';
import { Pump } from '../pump.ts';
import type { Logger } from '../telemetry/logger.ts';
import type { Sql } from './database.ts';

const READ_EVERY_MS = 2000;
/** A difference below this is drift, and is followed without a word. */
const JUMP_MS = 5000;
/** A leap ahead fires timers and expires actors, which cannot be undone, so it has to last before it is believed. */
const BELIEVED_AFTER_MS = 300_000;

/** The same in every thread of a process, and no setting of the machine's clock moves it. */
const processUptime = () => process.uptime() * 1000;

/** Rises only while the machine is suspended, which its own uptime counts and the process's does not. */
const timeSuspended = () => machineUptime() * 1000 - processUptime();

/** Reads, in any thread, the time that a DatabaseClock keeps in this memory. */
export function clockIn(memory: SharedArrayBuffer, uptime = processUptime): Clock {
  const offset = new Float64Array(memory);
  return () => Math.floor((offset[0] as number) + uptime());
}

/** The time of day on every node is the database's. Between two readings it runs on the process's own uptime. */
export class DatabaseClock {
  readonly memory = new SharedArrayBuffer(8);
  readonly now: Clock;
  readonly #offset = new Float64Array(this.memory);
  readonly #sql: Sql;
  readonly #logger: Logger;
  readonly #uptime: () => number;
  readonly #suspended: () => number;
  #suspendedMs: number;
  /** A clock that stepped back may return this far at once. */
  #highestOffset: number | undefined;
  #aheadSince: number | undefined;
  #machineSkewMs = 0;

  constructor(sql: Sql, logger: Logger, uptime = processUptime, suspended = timeSuspended) {
    this.now = clockIn(this.memory, uptime);
    this.#sql = sql;
    this.#logger = logger;
    this.#uptime = uptime;
    this.#suspended = suspended;
    this.#suspendedMs = suspended();
  }

  /** Call it once before `now`. */
  async read(): Promise<void> {
    const askedAt = this.#uptime();
    const [row] = await this.#sql.query('select (extract(epoch from clock_timestamp()) * 1000)::float8 as time');
    const time = row?.time as number;
    const held = this.#offset[0] as number;
    // The database looked at some moment between question and answer, so a slow answer moves nothing.
    const offset = Math.min(Math.max(held, time - this.#uptime()), time - askedAt);
    if (this.#isBelieved(offset, offset - held)) {
      this.#offset[0] = offset;
      this.#highestOffset = Math.max(this.#highestOffset ?? offset, offset);
      this.#watchMachineClock();
    }
  }

  keepReading(): Pump {
    const pump = new Pump('reading the time', this.#logger, () =>
      this.read().then(() => ({ againInMs: READ_EVERY_MS })),
    );
    pump.wake();
    return pump;
  }

  #isBelieved(offset: number, jumpMs: number): boolean {
    if (this.#highestOffset === undefined) return true;
    const sleptMs = this.#suspended() - this.#suspendedMs;
    this.#suspendedMs += sleptMs;
    if (sleptMs > JUMP_MS) this.#highestOffset += sleptMs;
    const about = { jumpSeconds: Math.round(jumpMs / 1000) };
    if (offset > this.#highestOffset + JUMP_MS) {
      if (this.#aheadSince === undefined) {
        this.#logger.warn(about, "the database's clock jumped ahead; Hubbub follows if that lasts five minutes");
      }
      this.#aheadSince ??= this.#uptime();
      if (this.#uptime() - this.#aheadSince < BELIEVED_AFTER_MS) return false;
    }
    this.#aheadSince = undefined;
    if (Math.abs(jumpMs) > JUMP_MS) this.#logger.warn(about, "the database's clock jumped, and Hubbub follows it");
    return true;
  }

  #watchMachineClock(): void {
    const skewMs = Date.now() - this.now();
    if (Math.abs(skewMs - this.#machineSkewMs) <= JUMP_MS) return;
    this.#machineSkewMs = skewMs;
    const about = { aheadSeconds: Math.round(skewMs / 1000) };
    this.#logger.warn(about, "this machine's clock jumped or is off; Hubbub goes by the database's");
  }
}
