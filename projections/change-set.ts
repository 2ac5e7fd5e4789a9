import type { Change, Projection } from '../api/define-projection.ts';
import { getOrCreate } from '../platform/maps.ts';
import type { TurnMarker } from '../platform/workers/turn-marker.ts';
import type { StoredChange } from '../store/changes.ts';
import type { Source } from '../store/entries.ts';
import { sourceName } from '../store/entries.ts';
import { BatchOutput } from './batch-output.ts';
import { turnIdOf } from './tasks.ts';

/** Changes by source, merged so that each entry goes from its first value to its last. */
export class ChangeSet {
  readonly #bySource = new Map<string, Map<string, StoredChange>>();
  count = 0;

  add(source: string, change: StoredChange): void {
    const changes = getOrCreate(this.#bySource, source, () => new Map<string, StoredChange>());
    const id = `${change[0]}\0${change[1]}`;
    const earlier = changes.get(id);
    if (earlier) earlier[3] = change[3];
    else changes.set(id, change);
    this.count++;
  }

  /** Runs the adopter's code, upgrades included, under the marker. */
  applyTo(projection: Projection, marker: TurnMarker, copy: number): BatchOutput {
    const output = new BatchOutput(projection);
    if (this.count === 0) return output;
    marker.begin(turnIdOf(copy));
    try {
      const lists = Object.entries(projection.sources).map(([alias, source]) => [alias, this.#decode(source)]);
      projection.apply(Object.fromEntries(lists), output);
    } finally {
      marker.end();
    }
    return output;
  }

  #decode(source: Source): Change<unknown>[] {
    const changes: Change<unknown>[] = [];
    for (const [actorKey, key, before, after] of this.#bySource.get(sourceName(source))?.values() ?? []) {
      if (!before && !after) continue;
      changes.push({
        actorKey,
        key,
        before: before ? source.read(before, { actorKey, key }) : undefined,
        after: after ? source.read(after, { actorKey, key }) : undefined,
      });
    }
    return changes;
  }
}
