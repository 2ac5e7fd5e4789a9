// From guesses about a message and its parts to what the message asks for and what it refuses.
import type { RunningBot } from '../bot/bot.ts';
import { HANDOFF, NEVER_MIND, SMALL_TALK } from '../bot/built-ins.ts';
import type { Guess } from '../bot/definition.ts';
import { inEveryLanguage } from '../bot/language.ts';
import { hasWords, plain } from '../wording/answers.ts';
import { headOf, type Refusal, refusalIn } from '../wording/negation.ts';
import { type Ask, asksOf, clausesAroundRefusals, toAsk, wholeAndParts } from './parts.ts';
import { normalise } from './terms.ts';

const GREETING =
  /^\s*(?:(?:(?:hi|hello|hey|hiya|good (?:morning|afternoon|evening))(?: there| again| team)?\b|[你您]好[啊呀]?|哈喽|嗨|在吗)[\p{P}\s~]*)+/iu;

/** With less of a clause's confidence left once its "don't" is gone, the "don't" was what asked. */
const KEPT_CONFIDENCE = 0.7;

export interface Verdict extends Guess {
  /** The likeliest intents, however unlikely. */
  near?: string[];
}

export interface Reading {
  asks: Ask[];
  /** Intents that the customer said they do not want. */
  refused?: string[];
  /** What to offer if the message turns out not to be understood. */
  guesses?: string[];
}

/** Whether the text has the first word of the intent's title, which is its verb. */
export const namesAct = (bot: RunningBot, intent: string, text: string): boolean =>
  inEveryLanguage(bot.titleOf(intent)).some((title) => plain(text).includes(headOf(title) ?? title));

export class Reader {
  readonly #bot: RunningBot;
  readonly #smallTalkWords: Set<string>;
  /** "Don't ship it" asks to cancel, if that intent has such a phrase. */
  readonly #askedByRefusing = new Set<string>();

  constructor(bot: RunningBot) {
    this.#bot = bot;
    const smallTalk = SMALL_TALK.flatMap((name) => bot.intents.get(name)?.phrases ?? []);
    this.#smallTalkWords = new Set(smallTalk.flatMap((phrase) => normalise(phrase).split(' ')));
    for (const { intent, text } of bot.examples) {
      const refusal = refusalIn(text);
      if (refusal) this.#askedByRefusing.add(`${intent}:${refusal.head}`);
    }
  }

  /** Gives the texts to classify, and the function that reads the message once they are. */
  prepare(message: string): { texts: string[]; read(verdictOn: (text: string) => Verdict): Reading } {
    const rest = message.replace(GREETING, '');
    const whole = hasWords(rest) && !this.#isSmallTalk(message, 0) ? rest : message;
    const parts = wholeAndParts(whole);
    const clauses = clausesAroundRefusals(whole);
    const aroundRefusals = clauses.flatMap(({ text, refusal }) => (refusal ? [text, refusal.subject] : text));

    const read = (verdictOn: (text: string) => Verdict): Reading => {
      // Small talk is no answer to a message that says more.
      const isChat = this.#isSmallTalk(message, 1);
      const guessAt = (text: string): Guess => {
        const verdict = verdictOn(text);
        return !isChat && SMALL_TALK.includes(verdict.intent ?? '') ? { intent: null } : verdict;
      };
      const refusedBy = clauses.map(
        ({ text, refusal }) => refusal && this.#refused(refusal, guessAt(text), guessAt(refusal.subject)),
      );
      const refused = refusedBy.flatMap((intent) => intent ?? []);
      if (refused.length > 0) {
        const asks = clauses.map(({ text }, index) => (refusedBy[index] ? undefined : toAsk(text, guessAt(text))));
        // "Don't cancel 1002, cancel 1003" asks for the same thing with another value.
        const stands = ({ intent, text }: Ask) => !refused.includes(intent) || /\d/.test(text);
        return { asks: asks.flatMap((ask) => ask ?? []).filter(stands), refused };
      }
      const asks = asksOf(parts, this.#withoutRemarks(parts, parts.map(guessAt)));
      if (asks.length === 0 && isChat && whole !== message && this.#bot.intents.has('greeting')) {
        return { asks: [{ intent: 'greeting', confidence: 1, text: message }] };
      }
      return { asks, guesses: verdictOn(whole).near };
    };
    return { texts: [...parts, ...aroundRefusals], read };
  }

  /** Beside a request, "I don't want to wait" is a remark, however much it resembles an action's phrases. */
  #withoutRemarks(parts: readonly string[], guesses: Guess[]): Guess[] {
    const isRemark = guesses.map(({ intent }, index) => {
      const refusal = this.#bot.intents.get(intent ?? '')?.action && refusalIn(parts[index] as string);
      return refusal && !this.#askedByRefusing.has(`${intent}:${refusal.head}`);
    });
    const hasRequest = guesses.some(({ intent }, index) => index > 0 && intent && !isRemark[index]);
    return guesses.map((guess, index) => (hasRequest && isRemark[index] ? { intent: null } : guess));
  }

  /** A Chinese character counts as half a word. */
  #isSmallTalk(message: string, otherWords: number): boolean {
    const others = normalise(message)
      .split(' ')
      .filter((word) => !this.#smallTalkWords.has(word) && hasWords(word));
    return others.reduce((count, word) => count + (/\p{sc=Han}/u.test(word) ? 0.5 : 1), 0) <= otherWords;
  }

  /** A clause refuses an intent if it means the same without its "don't", which a classifier hardly notices. */
  #refused(refusal: Refusal, clause: Guess, subject: Guess): string | undefined {
    const act = subject.intent && this.#bot.intents.get(subject.intent)?.action ? subject.intent : undefined;
    // "I don't want my order cancelled" is no way of asking for that, whatever the intent's phrases are.
    if (act && namesAct(this.#bot, act, refusal.subject)) return act;
    const { intent, confidence = 1 } = clause;
    if (this.#askedByRefusing.has(`${intent}:${refusal.head}`)) return undefined;
    if (intent === HANDOFF || subject.intent === HANDOFF) return HANDOFF;
    if (!intent || intent === NEVER_MIND || intent !== subject.intent) return undefined;
    if (refusal.isDoubtful && !this.#bot.intents.get(intent)?.action) return undefined;
    return (subject.confidence ?? 1) >= KEPT_CONFIDENCE * confidence ? intent : undefined;
  }
}
