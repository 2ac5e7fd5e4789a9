import { partitionOf } from '../../protocol/partitioner.ts';

/** One key for each of the 16 partitions, so that every node and worker gets some. */
export function keyForEachPartition(prefix: string): string[] {
  const keys = new Map<number, string>();
  for (let index = 0; keys.size < 16; index++) keys.set(partitionOf(`${prefix}-${index}`, 16), `${prefix}-${index}`);
  return [...keys.values()];
}
