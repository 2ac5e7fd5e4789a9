import { preciseNow } from '../../platform/clock.ts';
import type { Database, Statement } from '../../platform/database/database.ts';
import type { SpanRecord } from '../../platform/telemetry/spans.ts';
import type { Ids } from '../../protocol/ids.ts';
import { changeWrites } from '../../store/changes.ts';
import { deadLetterWrites } from '../../store/dead-letters.ts';
import type { Item } from '../../store/delivery.ts';
import { effectWrites } from '../../store/effects.ts';
import { entryWrites } from '../../store/entries.ts';
import type { FollowedSources } from '../../store/followed-sources.ts';
import type { Hints } from '../../store/hints.ts';
import { posting, takeMail } from '../../store/mail.ts';
import { outcomeWrites } from '../../store/outcomes.ts';
import { parkedWrites } from '../../store/parked.ts';
import type { Advance, PartitionPosition } from '../../store/partitions.ts';
import { fence } from '../../store/partitions.ts';
import { sinkWrites } from '../../store/sink-events.ts';
import { timerWrites } from '../../store/timers.ts';
import { type PackedRecords, readRecord, unpackRecords } from '../inputs/log-input.ts';
import { runTurns } from '../turns/run-turns.ts';
import type { Surroundings } from '../turns/surroundings.ts';
import { CommitPlan } from './commit-plan.ts';
import type { EntryCache } from './entry-cache.ts';
import { collectEntryWrites, packChanges, rememberEntries } from './entry-writes.ts';

export interface BatchServices {
  db: Database;
  ids: Ids;
  config: { partitions: number; channelHistory: number };
}

/** One batch, across all of a worker's partitions: its turns and its one commit. */
export class Batch {
  readonly plan = new CommitPlan();
  readonly #services: BatchServices;
  readonly #positions: Map<number, PartitionPosition>;
  readonly #around: Surroundings;
  readonly #advances = new Map<number, Advance>();
  #mailRemoval: Statement[] = [];
  readonly #startedAt = preciseNow();

  constructor(services: BatchServices, positions: Map<number, PartitionPosition>, around: Surroundings) {
    this.#services = services;
    this.#positions = positions;
    this.#around = around;
  }

  get isEmpty(): boolean {
    return this.#advances.size === 0;
  }

  /** Brings a partition under this commit's fence. */
  touch(partition: number): Advance {
    let advance = this.#advances.get(partition);
    if (!advance) {
      advance = { ...(this.#positions.get(partition) as PartitionPosition), reachedAt: undefined };
      this.#advances.set(partition, advance);
    }
    return advance;
  }

  /** The newest accept time among the records that this batch has read there. */
  reachedAt(partition: number): number {
    return this.#advances.get(partition)?.reachedAt ?? 0;
  }

  async readMail(partitions: readonly number[], messageCount: number): Promise<Item[]> {
    const { items, removal } = await takeMail(this.#services.db, partitions, messageCount);
    this.#mailRemoval = removal;
    return items;
  }

  /** Skips records that were committed already, by a former owner or by a commit whose answer was lost. */
  readLog(records: PackedRecords): Item[] {
    const items: Item[] = [];
    for (const { partition, offset, value, timestamp } of unpackRecords(records)) {
      if (offset < (this.#positions.get(partition) as PartitionPosition).nextOffset) continue;
      const advance = this.touch(partition);
      advance.nextOffset = offset + 1;
      advance.lastRecordAt = timestamp ?? null;
      const item = readRecord(
        { partition, value, timestamp },
        this.#services.config.partitions,
        this.#around.now,
        this.plan,
      );
      if (!item) continue;
      advance.reachedAt = Math.max(advance.reachedAt ?? 0, item.delivery.acceptedAt);
      items.push(item);
    }
    return items;
  }

  /** On success the positions and the cache are up to date. On failure neither can be trusted. */
  async commit(
    items: readonly Item[],
    cache: EntryCache,
    followed: FollowedSources,
  ): Promise<{ hints: Hints; spans: SpanRecord[] }> {
    const { db, ids, config } = this.#services;
    const { plan } = this;
    const { now } = this.#around;
    const drafts = await runTurns(db, cache, items, this.#around);
    for (const { intents } of drafts) for (const intent of intents) intent(plan);
    const writes = collectEntryWrites(drafts, followed);
    const changes = [...writes.changes].map(([partition, changed]) =>
      packChanges(this.touch(partition), changed, plan.traces),
    );
    const mail = posting(plan.mail, config.partitions);
    const fenced = fence([...this.#advances.values()]);
    const statements = [
      fenced.statement,
      ...entryWrites(writes),
      ...changeWrites(changes, now),
      ...outcomeWrites(plan.outcomes),
      ...this.#mailRemoval,
      ...mail.statements,
      ...timerWrites(plan),
      ...effectWrites(plan, now),
      ...parkedWrites(plan),
      ...deadLetterWrites(plan.deadLetters, now),
    ];
    // Last, because channels are the only rows that other workers may be waiting for.
    const publishing = plan.frames.statement(config.channelHistory, now);
    const results = await db.batch([
      ...statements,
      ...(publishing ? [publishing] : []),
      ...sinkWrites(plan.sinkEvents, now),
    ]);

    for (const position of fenced.positions) this.#positions.set(position.partition, position);
    rememberEntries(drafts, cache);
    return {
      hints: {
        outcomes: plan.outcomeHints,
        frames: plan.frames.frames(results[statements.length] ?? []),
        changes: [...new Set(changes.flatMap(({ sources }) => sources))],
        mail: mail.partitions,
        sinks: [...new Set(plan.sinkEvents.map(({ message }) => message))],
      },
      spans: plan.traces.spans(ids, this.#startedAt, preciseNow(), items.length),
    };
  }
}
