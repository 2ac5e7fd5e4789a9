import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WordMatcher } from '../../features/comments/moderation/word-matcher.ts';
import { findLinks } from '../../features/common/links.ts';
import { findMentions } from '../../features/common/mentions.ts';
import { UserText } from '../../features/common/schemas.ts';
import { htmlToText } from '../../features/imports/files/html.ts';
import { compileCheck } from '../../index.ts';

test.each([
  ['@ann, meet @bob.', ['ann', 'bob']],
  ['(@ann.lee-2) @ann.lee-2!', ['ann.lee-2']],
  ['你看@ann的视频，＠小明 也来', ['ann', '小明']],
  ['@José and @Жанна', ['José', 'Жанна']],
  ['@{auth0|a b}', ['auth0|a b']],
  ['ann@example.com, https://example.com/@bob, @ alone, @@twice, @{}', []],
  ['https://example.org/find?by=@bo, says @cy', ['cy']],
  ['@ann님 안녕@bob @cyПривет @小明hello @田中さん @42你好', ['ann', 'bob', 'cy', '小明', '田中さん', '42']],
  ['@4f2a-77.b @_x @אבי', ['4f2a-77.b', '_x', 'אבי']],
  ['@{\uFEFFx}', []],
  [`@${'a'.repeat(257)}`, []],
])('%s mentions %j', (text, ids) => expect(findMentions(text)).toEqual(ids));

test('a text mentions ten users at most', () => {
  const ids = Array.from({ length: 12 }, (_, index) => `u${index}`);
  expect(findMentions(ids.map((id) => `@${id}`).join(' '))).toEqual(ids.slice(0, 10));
});

const block = ['don', "won't ship", 'scheiße', 'οδός', 'sik', 'idiot', '赌博', '和服', '시발', 'ควาย', '🖕'];
const matcher = new WordMatcher({ block, review: [], allow: [] });

test.each([
  ...['won’t ship', 'SCHEISSE', 'SCHEIẞE', 'ΟΔΌΣ', 'SİK', "'don'", "l'idiot", 'the idiot’s hat', 'an.idiot_'],
  ...['赌.博', '赌*博', '来赌 ** 博吧', '赌😀博', '赌，博', '你🖕好', '시발놈아', '시.발', 'ไอ้ค.วาย'],
])('the word lists catch %s', (text) => expect(matcher.judge(text)).toBe('block'));

test.each([
  "I don't mind",
  'I don’t',
  'sık',
  'won t ship',
  '도시 발전 계획',
  '도시. 발전',
  '我很平和。服务很好',
  '赌a博',
])('the word lists pass %s', (text) => expect(matcher.judge(text)).toBeUndefined());

test.each(['\u200b\u200d', ' \u2060\n', '\u3164', '\u2800'])('%j is blank', (text) => {
  expect(compileCheck(UserText(10))(text)?.problem).toBe('must not be blank');
});

const linksIn = (html) => findLinks(htmlToText(html)).map(({ href }) => href);
const page = 'https://example.org/a/long/path';

test.each([
  [`<a href="${page}">https://example.org/a/lo...</a>`, page],
  [`<a href="${page}">example.org/a…</a>, then`, `${page}, then`],
  [`<a href="${page}">${page}</a>(sic)`, `${page} (sic)`],
  [`see<a href="${page}">${page}</a>s`, `see ${page} s`],
  [`<a href="${page}">this</a>(sic)`, `this (${page})(sic)`],
  [`<a href="${page}">https://bank.example</a>`, `bank.example (${page})`],
  ['<a href="mailto:a@b.example">a@b.example</a> <a href="#top">up</a>', 'a@b.example up'],
])('%s is imported as %s', (html, text) => expect(htmlToText(html)).toBe(text));

test("an imported text has exactly its source's links", () => {
  const href = fc.constantFrom(page, `${page}?a[]=1&b=2`, 'https://b.example/x_(y)', 'http://c.example/');
  const words = fc.constantFrom('', ' ', '(', '(x)', ')', '.', 'and', '很好', '/', '<br>');
  const piece = fc.tuple(href, fc.constantFrom('whole', 'cut', 'words', 'empty'), words);
  const check = (pieces) => {
    const html = pieces.map(([href, label, after]) => {
      const shown = { whole: href, cut: `${href.slice(0, 16)}...`, words: 'a <b>page</b>', empty: '' }[label];
      return `<a href="${href.replace('&', '&amp;')}">${shown}</a>${after}`;
    });
    expect(linksIn(html.join(''))).toEqual(pieces.map(([href]) => href));
  };
  fc.assert(fc.property(fc.array(piece, { maxLength: 4 }), check), { seed: 1, numRuns: 500 });
});
