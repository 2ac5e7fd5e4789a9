// The one policy on what is refused under load. docs/overload.md describes it.
import type { Addressed } from '../../api/actor-type.ts';
import type { MinorWork } from '../../api/node-services.ts';
import { getOrCreate } from '../../platform/maps.ts';
import type { EngineConfig } from '../../platform/settings/engine-config.ts';
import type { Problem } from '../../protocol/errors.ts';
import { problem } from '../../protocol/errors.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import { keyProblem } from '../../protocol/plain-data.ts';
import { invalidInput } from '../http/input.ts';
import type { Health } from './health.ts';
import { ThreadLoad } from './thread-load.ts';

/** How full a partition's backlog may be, as a share of `backlogLimit`, before each kind of work is refused. */
const REFUSED_FROM = {
  /** Lowest, so that one key cannot get everyone's minor work shed. */
  hotKeys: 1 / 3,
  views: 0.5,
  deepPages: 0.7,
  likes: 0.9,
  writes: 1,
} satisfies Record<MinorWork | 'hotKeys' | 'writes', number>;

/** Counts are halved this often, so a hot key has had 5 to 10% of its partition's latest writes. */
const WINDOW_WRITES = 1000;
const HOT_WRITES = 100;

const overloaded = (detail: string) => problem('overloaded', detail);

export class Admission {
  readonly #health: Health;
  readonly #config: Pick<EngineConfig, 'partitions' | 'backlogLimit'>;
  readonly #thread = new ThreadLoad();
  readonly #recentWrites = new Map<number, { count: number; byKey: Map<string, number> }>();
  // Made once, since they come in floods.
  readonly #nodeIsBehind = overloaded('This node gets more requests than it can answer.');
  readonly #nodeIsFull: Problem;

  constructor(health: Health, config: Pick<EngineConfig, 'partitions' | 'backlogLimit'>) {
    this.#health = health;
    this.#config = config;
    this.#nodeIsFull = overloaded(`Over ${config.backlogLimit} events are waiting in most partitions.`);
  }

  /** How full the fullest partition is. */
  get pressure(): number {
    return this.#health.longestBacklog / this.#config.backlogLimit;
  }

  sheds(work: MinorWork): boolean {
    return this.pressure >= REFUSED_FROM[work];
  }

  /** Asked before a write's token and body are read. */
  refusalOfAnyWrite(): Problem | undefined {
    if (!this.#thread.mayTakeWrite()) return this.#nodeIsBehind;
    return this.#health.medianBacklog >= this.#config.backlogLimit ? this.#nodeIsFull : undefined;
  }

  /** Gives the event's partition, or refuses the event. */
  admit({ actor, key }: Addressed): number {
    const { partitions, backlogLimit } = this.#config;
    const badKey = keyProblem(key);
    if (badKey) throw invalidInput('key', { path: '', problem: badKey });
    const partition = partitionOf(key, partitions);
    const fullness = this.#health.backlog(partition) / backlogLimit;
    if (fullness >= REFUSED_FROM.writes) throw overloaded(`Over ${backlogLimit} events are waiting in this partition.`);
    if (fullness < REFUSED_FROM.hotKeys) this.#recentWrites.delete(partition);
    else if (this.#countWrite(partition, key) > HOT_WRITES) {
      throw overloaded('This key gets more events than its partition can apply.');
    }
    // A service that is down holds up only the actors that call it.
    if (this.#health.waitingEffects(actor.name, partition) >= backlogLimit) {
      throw overloaded(`Over ${backlogLimit} effects of "${actor.name}" are waiting in this partition.`);
    }
    return partition;
  }

  #countWrite(partition: number, key: string): number {
    const window = getOrCreate(this.#recentWrites, partition, () => ({ count: 0, byKey: new Map<string, number>() }));
    const { byKey } = window;
    const count = (byKey.get(key) ?? 0) + 1;
    byKey.set(key, count);
    if (++window.count % WINDOW_WRITES === 0) {
      for (const [known, writes] of byKey) {
        if (writes > 1) byKey.set(known, writes >> 1);
        else byKey.delete(known);
      }
    }
    return count;
  }
}
