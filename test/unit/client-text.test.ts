import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countCharacters as onServer } from '../../features/common/schemas.ts';
import { pageTarget } from '../../web/client/page-target.ts';
import { countCharacters, splitLinks } from '../../web/shared/plain-text.ts';

const piece = fc.constantFrom(
  'https://',
  'http://a.b',
  'javascript:',
  '/',
  '(',
  ')',
  '.',
  '@',
  '"',
  ' ',
  '\r',
  '\n',
  '茶',
  '𠮷',
  'x',
);
const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(''));

test('the widgets and the server count alike', () => {
  fc.assert(
    fc.property(text, (written) => countCharacters(written) === onServer(written)),
    { seed: 1, numRuns: 1000 },
  );
});

test('finding links loses no text, and a link leads where it says', () => {
  const check = (written) => {
    const pieces = splitLinks(written);
    expect(pieces.map(({ text }) => text).join('')).toBe(written);
    for (const { text, href } of pieces.filter(({ href }) => href)) {
      expect(href).toBe(new URL(text).href);
      expect(href).toMatch(/^https?:\/\/[^/@]+\//);
    }
  };
  fc.assert(fc.property(text, check), { seed: 1, numRuns: 2000, examples: [['see http://a.b/c.']] });
});

test.each([
  ['https://example.org/a?tag[]=tea&page=2'],
  ['https://example.org/find?by=@bo'],
  ['https://münchen.de/straße'],
  ['https://пример.рф/путь'],
  ['https://www.a例え.jp/茶'],
  ['https://ja.example.org/wiki/ジョン・スミス'],
  ['https://example.org/wiki/Bose–Einstein_(physics)'],
  ['https://my_shop.example.org:8443/😀'],
  ['http://[::1]/a'],
])('the whole of %s is the link, in any sentence', (address) => {
  for (const sentence of ['@', 'See @.', '(See @), or', '看@，很好', '（@）好', '"@"', '@\u202eabc']) {
    const links = splitLinks(sentence.replace('@', address)).filter(({ href }) => href);
    expect(links, sentence).toEqual([{ text: address, href: new URL(address).href }]);
  }
});

test.each([
  ['看https://example.org很好https://example.com:81也好。', ['https://example.org', 'https://example.com:81']],
  ['https://bank.example@evil.example/ ftp://example.org //example.org a@example.org example.org', []],
])('the links in %s', (written, expected) => {
  expect(splitLinks(written).flatMap(({ text, href }) => (href ? [text] : []))).toEqual(expected);
});

test.each([
  ['https://Example.com:443/notes/茶?q=1#top', '/notes/茶'],
  ['https://example.com/notes/%e8%8c%b6', '/notes/茶'],
  ['https://example.com/cafe\u0301', '/café'],
  ['https://example.com/a%2fb', '/a%2Fb'],
  ['https://example.com/%ff/100%/%00', '/%FF/100%/%00'],
])('the target of %s', (address, path) => {
  expect(pageTarget(address)).toBe(`https://example.com${path}`);
});
