// Short answers to the bot's questions, in English and Chinese. These are word lists and not a classifier's guesses,
// since an action may rest on them.

/** In lower case, without apostrophes, and with one kind of each mark. */
export const plain = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll(/['’‘`]|\ufe0f|\p{Emoji_Modifier}/gu, '')
    .trim();

/** Any of the words, which bars or line ends part. English ones match whole, and the longest is tried first. */
function anyOf(english: string, chinese = ''): RegExp {
  const either = (words: string) =>
    words
      .split(/\s*[|\n]\s*/)
      .sort((a, b) => b.length - a.length)
      .join('|');
  return new RegExp(`(?<![a-z])(?:${either(english)})(?![a-z])${chinese && `|${either(chinese)}`}`, 'gu');
}

const has = (text: string, words: RegExp) => text.search(words) >= 0;
const strip = (text: string, ...lists: RegExp[]) => lists.reduce((rest, words) => rest.replaceAll(words, ' '), text);
export const hasWords = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);

const YES = anyOf(
  `yes | y | yeah | yea | yep | yup | confirm | confirmed | i confirm | correct | thats correct | thats right
  that is correct | that is right | go ahead | do it | please do | proceed | absolutely | definitely | certainly
  of course | for sure | im sure | i am sure | yes i do | yes i am | affirmative`,
  '是的 | 是 | 对 | 确认 | 确定 | 没错 | 同意 | 当然 | 没问题 | 就这样办 | 👍',
);
/** These also serve to acknowledge, so with thanks they may only mean "I see". */
const ALL_RIGHT = anyOf('ok | okay | sure | alright | all right | sounds good', '好 | 可以 | 行');
const THANKS = anyOf('thanks | thank you | thx', '谢谢你 | 谢谢您 | 谢谢 | 多谢');
const AROUND_YES = anyOf(
  'please | pls | it | that | this | the | my | and | now | i want to | id like to',
  '请 | 帮我 | 麻烦你 | 麻烦 | 我要 | 我 | 把 | 它 | 这个 | 的 | 了 | 吧 | 啊 | 呀 | 嗯',
);
const DOUBT =
  /[?¿]|\.\.|。。|[是对好行以定认]吧|[对行好]了|(?:请|帮我|麻烦你?)确[认定]|是我的|\band\W*$|\bother\b|(?:please|pls|to) (?:correct|confirm)|correct (?:it|that|this|the|my)\b/;

const NO = anyOf(
  `no | n | nope | nah | not | dont | never | wait | stop | hold on | hang on | keep it | leave it | abort | wrong`,
  '不 | 否 | 别 | 等等 | 等一下 | 先等 | 留着 | 保留 | 错了',
);
const UNDECIDED = anyOf(
  'maybe | perhaps | not sure | dont know | not know | no idea | no problem | why not | dont mind | guess | think',
  '不确定 | 不知道 | 不清楚 | 不一定 | 不错 | 不好说 | 可能 | 也许 | 大概 | 想想 | 考虑',
);
const NEVER_MIND = anyOf(
  'never mind | nevermind | nvm | forget it | forget about it | forget that | scratch that | dont bother',
  '算了 | 不用了 | 当我没说',
);
const CORRECTION = anyOf(
  'meant | i mean | actually | instead | sorry | oops | no | not | should be | make it | make that | change it',
  '不是 | 不对 | 应该是 | 我是说 | 说的是 | 说错 | 打错 | 写错 | 搞错 | 改成 | 换成',
);
const CANNOT_SAY = anyOf(
  `dont know | do not know | dunno | idk | no idea | no clue | not sure | dont have | do not have | havent got
  cant find | cannot find | can not find | cant remember | cannot remember | cant recall | dont remember
  do not remember | forgot | forgotten | lost it | lost the | where do i find | where can i find | how do i find`,
  '不知道 | 不记得 | 记不 | 不清楚 | 不晓得 | 忘了 | 忘记 | 找不到 | 没记 | 没有订单号 | 没有单号 | 在哪看 | 在哪里看 | 哪里找',
);
const AROUND_VALUE = anyOf(
  `and | what about | how about | also | then | now | ok | okay | so | same | do | for | with | about | the | my | other | one
  order | number | no | not | it | its | is | that | i | meant | mean | actually | instead | sorry | oops | please | too
  as well | try | check | on | in | from | thanks | hi | hello`,
  `那么 | 那 | 还有 | 另外 | 再 | 呢 | 也 | 一下 | 看看 | 查 | 我的 | 订单 | 单号 | 号 | 的 | 这个 | 个 | 不是 | 不对 | 应该 | 是
  我 | 说 | 错了 | 换成 | 改成 | 怎么样 | 吧 | 啊`,
);
const ASKING =
  /\?|^(?:what|whats|where|wheres|when|how|which|can|could|do you|is there|please|show|send|track|tell)\b|[吗呢]|^(?:请|帮我|怎么)/;

const wordsOf = (text: string): string[] => plain(text).match(/\p{sc=Han}|[^\p{sc=Han}\s.,!;:。、~()-]+/gu) ?? [];

/**
 * Whether the text is a yes and nothing else. It may repeat values, and words of the act's titles if the first is among
 * them: "yes, cancel it" agrees to "Cancel an order", but "confirm my order" may mean the opposite.
 */
export function isClearYes(text: string, titles: readonly string[] = [], values: readonly string[] = []): boolean {
  const said = plain(text);
  const agrees = has(said, YES) || (has(said, ALL_RIGHT) && !has(said, THANKS));
  if (!agrees || DOUBT.test(said) || has(said, NO)) return false;
  const rest = wordsOf(strip(said, YES, ALL_RIGHT, THANKS, AROUND_YES));
  const repeated = titles.map(wordsOf).filter(([verb]) => verb && rest.includes(verb));
  const known = new Set([...repeated.flat(), ...values.flatMap(wordsOf)]);
  return rest.every((word) => known.has(word));
}

export const startsWithYes = (text: string): boolean => [YES, ALL_RIGHT].some((yes) => plain(text).search(yes) === 0);

export const isNeverMind = (text: string): boolean => has(plain(text), NEVER_MIND);

export function isNo(text: string): boolean {
  const said = plain(text);
  return has(said, NO) && !has(said, UNDECIDED) && !ASKING.test(said) && !startsWithYes(said);
}

export const isCorrection = (text: string): boolean => has(plain(text), CORRECTION);

export const isThanks = (text: string): boolean =>
  has(plain(text), THANKS) && !hasWords(strip(plain(text), THANKS, ALL_RIGHT));

export const cannotSay = (text: string): boolean => has(plain(text), CANNOT_SAY);

export const isAsking = (text: string): boolean => ASKING.test(plain(text));

/** For what is left of a message without its values: "and …?" and "那…呢" say nothing of their own. */
export const onlyFramesValue = (rest: string): boolean => !hasWords(strip(plain(rest), AROUND_VALUE));
