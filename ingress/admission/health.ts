import type { Sql } from '../../platform/database/database.ts';
import type { Log } from '../../platform/log/log.ts';
import { Pump } from '../../platform/pump.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import type { Definition } from '../../store/copies.ts';
import { countEffectsOfActors } from '../../store/effects.ts';
import { countMail } from '../../store/mail.ts';
import { ProjectionBacklog } from './projection-backlog.ts';

const LOG_EVERY_MS = 500;
const DATABASE_EVERY_MS = 2000;

/** Keeps an eye on the log and the database: whether they answer, and how much work waits in each. */
export class Health {
  readonly #logPump: Pump;
  readonly #databasePump: Pump;
  #logBacklog: number[] = [];
  /** Shortest first. */
  #backlogs = [0];
  #storedBacklog = new Map<number, number>();
  #waitingEffects = new Map<string, number[]>();

  constructor(log: Log, sql: Sql, projections: ReadonlyMap<string, Definition>, logger: Logger) {
    const projectionBacklog = new ProjectionBacklog(projections);
    this.#logPump = new Pump('reaching the log', logger, async () => {
      this.#logBacklog = [...(await log.backlog())];
      this.#rank();
      return { againInMs: LOG_EVERY_MS };
    });
    this.#databasePump = new Pump('reaching the database', logger, async () => {
      const stored = await projectionBacklog.look(sql);
      for (const [partition, count] of await countMail(sql))
        stored.set(partition, (stored.get(partition) ?? 0) + count);
      this.#waitingEffects = await countEffectsOfActors(sql);
      this.#storedBacklog = stored;
      this.#rank();
      return { againInMs: DATABASE_EVERY_MS };
    });
    this.#logPump.wake();
    this.#databasePump.wake();
  }

  get isLogUp(): boolean {
    return !this.#logPump.failing;
  }

  get isDatabaseUp(): boolean {
    return !this.#databasePump.failing;
  }

  /** Events in the log, messages between actors and overdue changes that wait in this partition. */
  backlog(partition: number): number {
    return (this.#logBacklog[partition] ?? 0) + (this.#storedBacklog.get(partition) ?? 0);
  }

  waitingEffects(actorType: string, partition: number): number {
    return this.#waitingEffects.get(actorType)?.[partition] ?? 0;
  }

  /** Counts this node's own appends at once. A flood would overshoot every limit before the next look. */
  noteAppended(records: readonly { partition: number }[]): void {
    for (const { partition } of records) this.#logBacklog[partition] = (this.#logBacklog[partition] ?? 0) + 1;
    this.#rank();
  }

  get longestBacklog(): number {
    return this.#backlogs.at(-1) ?? 0;
  }

  /** More than half of the partitions have at least this much. */
  get medianBacklog(): number {
    return this.#backlogs[(this.#backlogs.length - 1) >> 1] ?? 0;
  }

  #rank(): void {
    this.#backlogs = Array.from(this.#logBacklog, (_, partition) => this.backlog(partition)).sort((a, b) => a - b);
  }

  async stop(): Promise<void> {
    await Promise.all([this.#logPump.stop(), this.#databasePump.stop()]);
  }
}
