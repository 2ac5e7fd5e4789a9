import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RANKED_COUNT, stableForMs } from '../../features/comments/lists/hot.ts';

const weights = { likeWeight: 1, replyWeight: 3, freshnessWeight: 1000, halfLifeMs: 43_200_000 };

function rank(comments, laterMs: number) {
  const scored = comments.map(({ level, ageMs }, id) => ({
    id,
    level,
    score: level + weights.freshnessWeight * 0.5 ** ((ageMs + laterMs) / weights.halfLifeMs),
  }));
  return scored
    .sort((a, b) => b.score - a.score || a.id - b.id)
    .map((one, at) => ({ ...one, topLevelFromHere: Math.max(...scored.slice(at).map(({ level }) => level)) }));
}
const topIds = (ranked) => ranked.slice(0, RANKED_COUNT).map(({ id }) => id);

test('the hot order stays as it is for as long as is claimed', () => {
  const level = fc.oneof({ arbitrary: fc.constant(0), weight: 60 }, { arbitrary: fc.nat(900), weight: 1 });
  const comment = fc.record({ level, ageMs: fc.integer({ min: 1, max: 200_000 }).map((seconds) => 1000 * seconds) });
  let finiteCount = 0;
  fc.assert(
    fc.property(fc.array(comment, { minLength: 2, maxLength: 200, size: 'max' }), (comments) => {
      const ranked = rank(comments, 0);
      const stableMs = stableForMs(ranked.slice(0, RANKED_COUNT + 1), weights);
      if (stableMs > 0 && stableMs < Number.POSITIVE_INFINITY) finiteCount++;
      expect(topIds(rank(comments, Math.min(0.999 * stableMs, 10 * weights.halfLifeMs)))).toEqual(topIds(ranked));
    }),
    { seed: 1, numRuns: 300 },
  );
  expect(finiteCount).toBeGreaterThan(50);
});
