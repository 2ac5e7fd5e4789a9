// Finds what a customer says that they do not want, in English and Chinese.
import { plain } from './answers.ts';

/** In characters. It also bounds the work for a message that is full of values. */
const REACH = 80;
const CLAUSE_END = /[,.;:!?\n。、]|\b(?:but|just|because|so)\b|但是?|而是|只要|就要/i;
const any = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'u');

const BEFORE_ANY_VALUE = any(
  /\b(?:not|isnt|wasnt|except|other than|instead of|rather than|(?:didnt|dont|not) (?:mean|say))(?: (?:the|my|order|number|no|on|in|for|from))*[ #]*$/,
  /(?:不是|而非|除了|不要用|别用)(?:订单|单号|号)*[ #]*$/,
);
const AFTER_ANY_VALUE = /^ ?(?:(?:is|was) (?:wrong|not (?:it|right|the one))|isnt (?:it|right|the one)|不对|是错的)/;
const BEFORE_PREFERENCE = any(
  /\b(?:not|no|never|neither|nor|without|hate|dislike|cannot|(?:do|does|did|ca|wo|is|would)nt)\b(?!.*\bi (?:want|prefer|need|will|would)\b)/,
  /(?:不(?!错|好意思|如)|(?<![特区分])别|没(?!错|问题)|讨厌)(?:[想需是]?要|是)?[^要是]{0,5}$/,
);
const AFTER_PREFERENCE = any(
  /^ (?:one )?(?:(?:is|does|will|would|was) (?:not|no)|(?:is|does|wo|would|was)nt)\b/,
  /^色?的?[我就都也]*(?:不要|不行|不喜欢|不想要|不可以|不方便|不好|没空|除外|以外|之外|算了)/,
);

/**
 * Whether the value between `start` and `end` is ruled out. Any "not" in its clause rules out a preference, such as a
 * colour. An order's number takes one right beside it, or "I did not get 1001" would lose it.
 */
export function isRuledOut(text: string, { start, end }: { start: number; end: number }, isPreference: boolean) {
  const earlier = text.slice(Math.max(0, start - REACH), start);
  if (/\b(?:anything|any \w+|all) but (?:the |on )?$/i.test(earlier)) return true;
  const before = plain(`${earlier.split(CLAUSE_END).at(-1)}|`).slice(0, -1);
  const after = plain(`|${text.slice(end, end + REACH).split(CLAUSE_END)[0]}`).slice(1);
  if (BEFORE_ANY_VALUE.test(before) || AFTER_ANY_VALUE.test(after)) return true;
  return isPreference && (BEFORE_PREFERENCE.test(before) || AFTER_PREFERENCE.test(after));
}

const REFUSES_NEXT = any(
  /(?:^|\b(?:please|pls|just|no|wait|actually|oh|you|ok) )(?<!why you )(?:dont|do not|never)(?! (?:know|have|see|get|understand|remember|think|mind|forget|got|received|arrived|came|showed|sent)\b)\b/,
  /\b(?:dont|do not|didnt|did not|never|no longer|wouldnt|would not) (?:really |actually |even )?(?:want(?:ed)?|wanna|need|wish|like|meant?|intend|require|ask(?:ed)?|say|said)\b/,
  /\b(?:stop|quit)(?= \w+ing\b)/,
  /\bnot (?:asking|trying|looking|going|planning|interested|wanting)\b|\b(?:no need|rather not|not to|(?:should|must) ?no?t)\b/,
  /(?<![要想用需])不(?:要|想|用|需要|必|打算|希望|准|许)|(?<![特区分识级性类个])别(?![的人])|无需|请勿|不是[要想]|没有?(?:说|想|让你|打算|要)|[先暂]时?不/,
);
const REFUSES_PREVIOUS = any(
  /\b(?:is |are )?(?:not|isnt|arent) (?:needed|necessary|required|what i want(?:ed)?)$/,
  /[我就先也都]*(?:不要|不用|不需要|不必)了?吧?$/,
);
/** "No agent, please" refuses, but "no delivery yet" complains. */
const MAY_REFUSE_NEXT = any(
  /(?:^(?:please )?(?:no|not)|\bwithout|\bi (?:wont|will not|am not)|\bim not)(?= (?!(?:i|im|id|please|just|thanks|get|give|let|can|one|answer)\b))/,
  /^我?不(?![是能知好行对过然])/,
);
/** Who does not want a machine wants a person. */
const MACHINE = /\b(?:chat|ro)?bots?\b|\bmachine\b|\bai\b|机器/;
const LEADS_IN = /^(?: |to\b|for\b|you\b|an?\b|the\b|this\b|that\b|my\b|[给帮]我|这个|那个|我的|再|把)+/;
const TRAILS = /(?: |any ?more|please|了|吧)+$/;

export interface Refusal {
  /** What is refused: "cancel order 1002" of "please don't cancel order 1002". */
  subject: string;
  head: string;
  /** The same words may also be a complaint. */
  isDoubtful: boolean;
}

/** The first word, or two Chinese characters. */
export const headOf = (text: string): string | undefined => /\p{sc=Han}{1,2}|\p{L}+/u.exec(plain(text))?.[0];

export function refusalIn(clause: string): Refusal | undefined {
  const said = plain(clause).replace(/[\p{P}\s]+$/u, '');
  const previous = REFUSES_PREVIOUS.exec(said);
  const next = REFUSES_NEXT.exec(said);
  const match = previous ?? next ?? MAY_REFUSE_NEXT.exec(said);
  if (!match) return undefined;
  const words = previous ? said.slice(0, match.index) : said.slice(match.index + match[0].length);
  const subject = words
    .replace(/^ (?:want|need)\b/, '')
    .replace(LEADS_IN, '')
    .replace(TRAILS, '');
  const head = headOf(subject);
  return head && !MACHINE.test(subject) ? { subject, head, isDoubtful: !previous && !next } : undefined;
}
