/**
 * Shares the partitions out evenly and moves as few as that allows. `held` lists what each member had before;
 * the result is in the same order. A partition that two members claim stays with one of them.
 */
export function assignStickily(partitionCount: number, held: readonly (readonly number[])[]): number[][] {
  const free = new Set(Array(partitionCount).keys());
  const shares = held.map((partitions) => partitions.filter((partition) => free.delete(partition)));
  // Those who hold most get the shares that are one larger.
  const quotas = shares
    .toSorted((one, other) => other.length - one.length)
    .map((share, rank) => ({ share, size: Math.ceil((partitionCount - rank) / held.length) }));
  const spare = [...free, ...quotas.flatMap(({ share, size }) => share.splice(size))];
  for (const { share, size } of quotas) share.push(...spare.splice(0, size - share.length));
  return shares.map((share) => share.sort((one, other) => one - other));
}
