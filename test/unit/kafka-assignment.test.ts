import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assignStickily } from '../../platform/log/kafka/sticky-assignment.ts';

const runs = { seed: 2, numRuns: 500 };
const counts = fc.integer({ min: 1, max: 24 });

test('each partition gets one owner and shares differ by at most one, whatever members claim', () => {
  const claims = fc.array(fc.array(fc.integer({ min: -1, max: 30 })), { minLength: 1, maxLength: 30 });
  fc.assert(
    fc.property(counts, claims, (partitionCount, held) => {
      const shares = assignStickily(partitionCount, held);
      expect(shares.flat().sort((one, other) => one - other)).toEqual([...Array(partitionCount).keys()]);
      const sizes = shares.map((share) => share.length);
      expect(sizes).toHaveLength(held.length);
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
    }),
    runs,
  );
});

test('only the partitions of a member that leaves, or the smallest share for one that joins, move', () => {
  fc.assert(
    fc.property(counts, fc.integer({ min: 2, max: 10 }), fc.nat(), (partitionCount, memberCount, pick) => {
      const before = assignStickily(partitionCount, Array(memberCount).fill([]));
      const moved = (held) =>
        assignStickily(partitionCount, held).flatMap((share, at) => share.filter((one) => !held[at].includes(one)));
      const at = pick % memberCount;
      expect(moved(before)).toEqual([]);
      expect(moved(before.toSpliced(at, 1)).sort()).toEqual(before[at].toSorted());
      expect(moved(before.toSpliced(at, 0, []))).toHaveLength(Math.floor(partitionCount / (memberCount + 1)));
    }),
    runs,
  );
});
