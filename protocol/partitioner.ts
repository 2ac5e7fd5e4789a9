const SEED = 0x9747b28c;
const MULTIPLIER = 0x5bd1e995;

/** MurmurHash2 with Kafka's seed, as a signed 32-bit integer. */
export function murmur2(bytes: Buffer): number {
  const tailLength = bytes.length % 4;
  const bodyLength = bytes.length - tailLength;
  let hash = SEED ^ bytes.length;
  for (let at = 0; at < bodyLength; at += 4) {
    const word = Math.imul(bytes.readInt32LE(at), MULTIPLIER);
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(word ^ (word >>> 24), MULTIPLIER);
  }
  if (tailLength > 0) hash = Math.imul(hash ^ bytes.readUIntLE(bodyLength, tailLength), MULTIPLIER);
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER);
  return hash ^ (hash >>> 15);
}

/** The partition that Kafka's Java client picks for a record with this key. */
export function partitionOf(actorKey: string, partitionCount: number): number {
  return (murmur2(Buffer.from(actorKey)) & 0x7fffffff) % partitionCount;
}
