import type { Sql } from '../platform/database/database.ts';
import type { Log } from '../platform/log/log.ts';
import { Pump } from '../platform/pump.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import { ProjectionBacklog } from './projection-backlog.ts';

const LOG_EVERY_MS = 500;
const DATABASE_EVERY_MS = 2000;

/** Keeps an eye on the log and the database: whether they answer, and how much work waits in each. */
export class Health {
  readonly #logPump: Pump;
  readonly #databasePump: Pump;
  #logBacklog: number[] = [];
  #longestBacklog = 0;
  #storedBacklog = new Map<number, number>();
  readonly #projections = new ProjectionBacklog();

  constructor(log: Log, sql: Sql, logger: Logger) {
    this.#logPump = new Pump('reaching the log', logger, async () => {
      this.#logBacklog = await log.backlog();
      this.#findLongest();
      return { againInMs: LOG_EVERY_MS };
    });
    this.#databasePump = new Pump('reaching the database', logger, async () => {
      const rows = await sql.query<{ partition: number; count: number }>(
        `select partition, sum(count)::bigint as count from (
           select partition, sum(message_count) as count from hubbub.mail group by partition
           union all select partition, count(*) from hubbub.effects group by partition) waiting group by partition`,
      );
      const stored = await this.#projections.look(sql);
      for (const { partition, count } of rows) stored.set(partition, (stored.get(partition) ?? 0) + count);
      this.#storedBacklog = stored;
      this.#findLongest();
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

  /** Events in the log, messages between actors, effects and overdue changes that wait in this partition. */
  backlog(partition: number): number {
    return (this.#logBacklog[partition] ?? 0) + (this.#storedBacklog.get(partition) ?? 0);
  }

  get longestBacklog(): number {
    return this.#longestBacklog;
  }

  #findLongest(): void {
    this.#longestBacklog = Math.max(0, ...this.#logBacklog.map((_, partition) => this.backlog(partition)));
  }

  async stop(): Promise<void> {
    await Promise.all([this.#logPump.stop(), this.#databasePump.stop()]);
  }
}
