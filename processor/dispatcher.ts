import { gatherMs } from '../platform/gather.ts';
import type { LogRecord, Subscription } from '../platform/log/log.ts';
import type { Pace } from '../platform/pump.ts';
import type { Bus } from '../platform/redis/shared-tier.ts';
import type { Telemetry } from '../platform/telemetry/telemetry.ts';
import { Blame } from '../platform/workers/blame.ts';
import type { StartWorker, StepWorker } from '../platform/workers/worker.ts';
import type { Failure } from '../store/delivery.ts';
import { relayReport } from '../store/hints.ts';
import type { ActorWorkerInput, ActorWorkerResult } from './actor-worker.ts';
import { BatchBudget } from './commits/batch-budget.ts';
import { packRecords } from './inputs/log-input.ts';
import { PartitionQueue } from './partition-queue.ts';

const BATCH_RECORDS = 4000;
const BATCH_BYTES = 4 * 2 ** 20;
const POLL_EVERY_MS = 500;
const LONGEST_GATHER_MS = 100;
const AWAITED_GATHER_MS = 20;
/** While timers wait for records that have yet to arrive, there is nothing to hurry for. */
const BEHIND_GATHER_MS = 20;

export interface DispatcherServices {
  startActorWorker: StartWorker<ActorWorkerInput, ActorWorkerResult>;
  subscription(): Subscription;
  bus: Bus;
  telemetry: Telemetry;
}

/** The main thread's side of one worker: it queues the records of that worker's partitions and feeds it batches. */
export class Dispatcher {
  readonly name: string;
  readonly #services: DispatcherServices;
  readonly #worker: StepWorker<ActorWorkerInput, ActorWorkerResult>;
  readonly #wake: () => void;
  readonly #blame = new Blame();
  readonly budget = new BatchBudget();
  #queues = new Map<number, PartitionQueue>();
  #hasMail = false;
  #nextPollAt = 0;

  constructor(name: string, services: DispatcherServices, wake: () => void) {
    this.name = name;
    this.#services = services;
    this.#wake = wake;
    this.#worker = services.startActorWorker(name, wake);
  }

  get partitions(): number[] {
    return [...this.#queues.keys()];
  }

  get queuedCount(): number {
    return [...this.#queues.values()].reduce((sum, queue) => sum + queue.length, 0);
  }

  own(nextOffsets: Iterable<[number, number]>): void {
    this.#queues = new Map([...nextOffsets].map(([partition, offset]) => [partition, new PartitionQueue(offset)]));
    this.poll();
  }

  receive(partition: number, records: LogRecord[]): void {
    const queue = this.#queues.get(partition);
    if (!queue) return;
    queue.add(records);
    if (queue.fullness >= 1 && !queue.isPaused) {
      queue.isPaused = true;
      this.#services.subscription().pause(partition);
    }
    this.#wake();
  }

  noteMail(partitions: readonly number[]): void {
    if (!partitions.some((partition) => this.#queues.has(partition))) return;
    this.#hasMail = true;
    this.#wake();
  }

  poll(): void {
    this.#nextPollAt = 0;
    this.#wake();
  }

  close(): Promise<void> {
    return this.#worker.close();
  }

  /** Hands the worker one batch. Never call it twice at once. */
  async step(): Promise<Pace> {
    const queues = this.#queues;
    if (queues.size === 0) return { againInMs: POLL_EVERY_MS };
    // Equal shares, so that a hot partition cannot starve the others.
    const waiting = [...queues].filter(([, queue]) => queue.length > 0);
    const share = (total: number) => Math.ceil((total * this.budget.share) / waiting.length);
    const taken = waiting.map(
      ([partition, queue]) => [partition, queue.peek(share(BATCH_RECORDS), share(BATCH_BYTES))] as const,
    );
    const cutShort = taken.flatMap(([partition, records]) =>
      records.length < (queues.get(partition)?.length ?? 0) ? partition : [],
    );
    const behind = [...queues.keys()].filter(
      (partition) => cutShort.includes(partition) || this.#services.subscription().hasUnread(partition),
    );
    const poll = performance.now() >= this.#nextPollAt;
    if (poll) this.#nextPollAt = performance.now() + POLL_EVERY_MS;
    const hasMail = this.#hasMail;
    this.#hasMail = false;

    const condemned = new Map<string, Failure>();
    for (const [id, { hung, message }] of this.#blame.guilty)
      condemned.set(id, { code: hung ? 'handler_hung' : 'worker_died', message });
    const owned = new Map([...queues].map(([partition, queue]) => [partition, queue.nextOffset]));
    const { canShrink } = this.budget;
    const care = { condemned, canShrink, share: this.budget.share, suspectsEffects: this.#blame.hasUnexplainedLoss };
    const input = { owned, records: packRecords(taken), hasMail, poll, behind, ...care };
    const result = await this.#blame.watch(this.#worker.step(input)).catch((error) => {
      // Unless a culprit was found, the batch's size may be the cause, whatever the error says.
      if (this.#blame.guilty.size === condemned.size) this.budget.failed();
      throw error;
    });
    this.budget.succeeded(result.weight);

    relayReport(result.report, this.#services.bus, this.#services.telemetry);
    if (queues === this.#queues) this.#advance(result.nextOffsets);
    if (cutShort.length > 0) return { againInMs: 0 };
    const againInMs = Math.min(result.nextDueInMs, this.#nextPollAt - performance.now());
    const { weight, awaitedCount } = result;
    const waitMs = gatherMs(weight.itemCount - awaitedCount, awaitedCount > 0 ? AWAITED_GATHER_MS : LONGEST_GATHER_MS);
    return { againInMs, gatherMs: behind.length > 0 ? Math.max(waitMs, BEHIND_GATHER_MS) : waitMs };
  }

  #advance(nextOffsets: ReadonlyMap<number, number>): void {
    const subscription = this.#services.subscription();
    for (const [partition, queue] of this.#queues) {
      const nextOffset = nextOffsets.get(partition) ?? queue.nextOffset;
      if (nextOffset < queue.nextOffset) {
        this.#services.telemetry.logger.warn({ partition }, 'the database went back in time; reading the log again');
        this.#queues = new Map();
        subscription.rewind();
        return;
      }
      if (nextOffset > queue.nextOffset) subscription.applied(partition, nextOffset);
      queue.dropBelow(nextOffset);
      if (queue.isPaused && queue.fullness < 0.5) {
        queue.isPaused = false;
        subscription.resume(partition);
      }
    }
  }
}
