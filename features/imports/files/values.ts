// Times, names and texts, as the formats share them.
import { hash } from 'node:crypto';
import { isBlank } from '../../common/index.ts';
import { MAX_TEXT_CHARACTERS } from '../bounds.ts';
import type { CommentRecord } from '../records.ts';
import { htmlToText } from './html.ts';

const TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;
const DAY_MS = 86_400_000;
/** At up to four bytes each, they fit a name's 256. */
const NAME_CHARACTERS = 64;
const UNUSABLE = /[^\P{Cc}\t\n\r\x7f-\x9f]|\p{Cs}/gu;

/** Undefined unless it is an ISO 8601 instant from 1970 to now. */
export function parseTime(text = '', defaultZone?: 'Z'): number | undefined {
  const [, day, minutes, seconds = ':00', zone = defaultZone] = TIME.exec(text.trim()) ?? [];
  if (!day || !zone) return undefined;
  const offset = /^[+-]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}` : 'Z';
  const time = Date.parse(`${day}T${minutes}${seconds}${offset}`);
  // Date.parse would read February 30 as a day in March. A day of slack covers a clock or a zone that was set wrongly.
  return time >= 0 && time <= Date.now() + DAY_MS && new Date(day).toISOString().startsWith(day) ? time : undefined;
}

/** Without control characters and halves of surrogate pairs. */
export const usable = (text: string): string => text.replace(UNUSABLE, '');

/** In pieces that each fit a comment, cut after white space where there is some. */
export function splitText(text: string): string[] {
  if (text.length <= MAX_TEXT_CHARACTERS) return [text];
  const most = MAX_TEXT_CHARACTERS;
  const pieces = text.match(new RegExp(`.{1,${most}}$|.{${most / 2},${most - 1}}\\s|.{${most}}`, 'gsu')) ?? [];
  return pieces.filter((piece) => !isBlank(piece));
}

export const shortName = (name = ''): string | undefined =>
  Array.from(usable(name.slice(0, 1000)).trim())
    .slice(0, Buffer.byteLength(name) > 256 ? NAME_CHARACTERS : undefined)
    .join('') || undefined;

/** An author from another system. The address only tells apart guests who share a name, and is not kept. */
export function outsider(account: string | undefined, name = '', email = ''): CommentRecord['author'] {
  const identity = account === undefined ? ['guest', name, email.toLowerCase()] : ['account', account];
  // People type their address into the name field.
  const shown = htmlToText(name.slice(0, 1000).replaceAll('<', '&lt;')).replace(/(?<=\S)@[\w-]+(\.[\w-]+)+/g, '');
  return { id: hash('sha256', JSON.stringify(identity), 'base64url'), isUser: false, name: shortName(shown) };
}
