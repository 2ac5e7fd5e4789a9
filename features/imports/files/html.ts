// HTML as plain text, in which a reader finds exactly the links that the HTML had.
import { compile, type FormatCallback } from 'html-to-text';
import { findLinks, safeUrl } from '../../common/index.ts';

const MAX_LINK_LENGTH = 8192;
// Noncharacters, which mark each link until the text around it is known.
const [OPEN, MIDDLE, CLOSE] = ['\ufdd0', '\ufdd1', '\ufdd2'];
const MARKS = /[\ufdd0-\ufdd2]/g;
const MARKED = /\ufdd0([^\ufdd0-\ufdd2]*)\ufdd1([^\ufdd0-\ufdd2]*)\ufdd2/g;

const marked: FormatCallback = ({ attribs, children }, walk, builder) => {
  builder.addInline(OPEN);
  walk(children, builder);
  builder.addInline(`${MIDDLE}${String(attribs?.href ?? '').trim()}${CLOSE}`);
};

const convert = compile({
  wordwrap: false,
  preserveNewlines: true,
  whitespaceCharacters: ' \t\r\n\f',
  formatters: { marked },
  selectors: [
    { selector: 'a', format: 'marked' },
    { selector: 'img', options: { linkBrackets: ['(', ')'] } },
    { selector: 'ul', options: { itemPrefix: '- ' } },
    { selector: 'hr', options: { length: 3 } },
    { selector: 'tr', format: 'block' },
    ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { prefix: '', suffix: ' ' } })),
    ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
  ],
});

const isFoundWhole = (address: string, before = '', after = '') =>
  findLinks(before + address + after).some(
    ({ start, end }) => start === before.length && end === start + address.length,
  );

const escaped = (sign: string) =>
  Array.from(Buffer.from(sign), (byte) => `%${byte.toString(16).padStart(2, '0').toUpperCase()}`).join('');

/** The same address, with whatever would end a link early percent-encoded. */
function spelledWhole(href: string): string {
  if (href.length > MAX_LINK_LENGTH || isFoundWhole(href)) return href;
  const url = safeUrl(href) as string;
  return isFoundWhole(url) ? url : url.replace(/[()[\]{}'!*]|[.,;:]$|(?<=\.)\./g, escaped).replace(/[?#&]+$/, '');
}

const bare = (address: string) => address.trim().replace(/^(https?:\/\/)?(www\.)?|\/$/gi, '');

function linkText(label: string, href: string, before: string, after: string): string {
  if (!safeUrl(href)) {
    const other = href.replace(/^mailto:|^#.*/i, '');
    return !other || other === label ? label : `${label} (${other})`.trimStart();
  }
  const address = spelledWhole(href);
  // A label that is the address, or the address cut short, says nothing more.
  const [start = '', rest] = bare(label).split(/\.{3}|…/);
  const isCut = rest !== undefined && /[./]/.test(start) && !/\s/.test(label.trim());
  const isAddress = isCut ? bare(href).startsWith(start) : bare(label) === bare(href);
  // Another address in the label must not become a link. One in brackets is that of a picture.
  if (label.trim() && !isAddress)
    return `${label.replace(/\bhttps?:\/\//gi, (scheme, at) => (label[at - 1] === '(' ? scheme : ''))} (${address})`;
  return (isFoundWhole(address, before) ? '' : ' ') + address + (isFoundWhole(address, '', after) ? '' : ' ');
}

/** WordPress and Disqus both show a bare line break as one. */
export function htmlToText(html: string): string {
  const tight = html.replace(MARKS, '').replace(/(<br ?\/?>|<\/?(?:p|li|ul|ol|blockquote|div|tr)>)[ \t]*\r?\n/gi, '$1');
  const text = convert(tight);
  const around = (from: number, to: number) => text.slice(Math.max(0, from), to).replace(MARKS, '');
  return text
    .replace(MARKED, (link, label, href, at) =>
      linkText(label, href, around(at - 1, at), around(at + link.length, at + link.length + 200)),
    )
    .replace(MARKS, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}
