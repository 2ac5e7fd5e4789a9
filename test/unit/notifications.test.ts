import { expect, test } from 'vitest';
import { findMentions } from '../../features/common/mentions.ts';

test.each([
  ['@ann, meet @bob.', ['ann', 'bob']],
  ['(@ann.lee-2) @ann.lee-2!', ['ann.lee-2']],
  ['你看@ann的视频，＠小明 也来', ['ann', '小明']],
  ['@José and @Жанна', ['José', 'Жанна']],
  ['@{auth0|a b}', ['auth0|a b']],
  ['ann@example.com, https://example.com/@bob, @ alone, @@twice, @{}', []],
  [`@${'a'.repeat(257)}`, []],
])('%s mentions %j', (text, ids) => expect(findMentions(text)).toEqual(ids));

test('a text mentions ten users at most', () => {
  const ids = Array.from({ length: 12 }, (_, index) => `u${index}`);
  expect(findMentions(ids.map((id) => `@${id}`).join(' '))).toEqual(ids.slice(0, 10));
});
