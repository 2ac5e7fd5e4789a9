import { expect, test } from 'vitest';
import { likesProjection } from '../../features/social/likes/projection.ts';

test("a like and its undoing that arrive as one change still outdate the target's pages", () => {
  const published = [];
  const out = { add() {}, publish: (...call) => published.push(call) };
  const [before, after] = [1, 2].map((sequence) => ({ count: 1, sequence, hours: [] }));
  likesProjection.apply({ counts: [{ actorKey: 'video', key: '', before, after }], likers: [], rules: [] }, out);
  expect(published).toEqual([['target:video', { kind: 'target.likes', likeCount: 1 }]]);
});
