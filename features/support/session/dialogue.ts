// Decides what a message means, given what the bot has just asked.
import { HANDOFF, NEVER_MIND, SMALL_TALK } from '../bot/built-ins.ts';
import { inEveryLanguage } from '../bot/language.ts';
import { type Ask, isSure } from '../intents/parts.ts';
import { namesAct, type Reading } from '../intents/reader.ts';
import { normalise } from '../intents/terms.ts';
import { intentCount } from '../metrics.ts';
import { cannotSay, isAsking, isClearYes, isNeverMind, isNo, startsWithYes } from '../wording/answers.ts';
import { advance } from './answering.ts';
import { askNext, isOpen, isYesTo, wasAskedInTime } from './asking.ts';
import type { Chat } from './chat.ts';
import { Filling, missingSlot } from './filling.ts';
import type { Request, Session, Work } from './stored.ts';

/** Own words, such as a reason, may resemble any request. A statement takes this good a guess to count as one. */
const SURE_OVER_OWN_WORDS = 0.9;
const MAX_GUESSES = 3;

/** What the bot had asked or offered, which holds for one message only. */
type Before = Pick<Session, 'confirming' | 'offered'>;
/** The requests that now stand, or why there is no change. */
type Meaning = Request[] | 'unsure' | 'needs help';

/** Says that a request is dropped, and gives those that are left. */
function drop(chat: Chat, left: Request[]): Request[] {
  chat.session.answered = undefined;
  chat.say(chat.bot.texts.dropped, 'dropped');
  return left;
}

function openRequests(chat: Chat, filling: Filling, asks: Ask[], pending: Request[]): Request[] {
  // A value for the new request must not also complete an older one, so that one goes. Small talk leaves it open.
  const replacesPending = asks.some(({ intent }) => intent === NEVER_MIND || chat.bot.intents.get(intent)?.slots);
  const wanted = asks.length > 1 ? asks.filter(({ intent }) => intent !== NEVER_MIND) : asks;
  return [...filling.open(wanted), ...(replacesPending ? [] : pending)];
}

const isSerious = ({ intent }: Ask) => !SMALL_TALK.includes(intent);
const withoutSmallTalk = (asks: Ask[]) => (asks.some(isSerious) ? asks.filter(isSerious) : asks.slice(0, 1));

function interpretFreely(chat: Chat, work: Work, { asks, refused }: Reading, { offered }: Before): Meaning {
  const picked = offered?.intents.find((intent) => normalise(chat.titleOf(intent)) === normalise(work.text));
  if (offered && picked) {
    return new Filling(chat, work, offered.text).open([{ intent: picked, confidence: 1, text: offered.text }]);
  }
  const filling = new Filling(chat, work);
  const followUps = filling.followUp(chat.session.answered ?? []);
  if (followUps.length > 0) return followUps;
  if (asks.length > 0) return openRequests(chat, filling, withoutSmallTalk(asks), []);
  return refused ? drop(chat, []) : 'unsure';
}

/** The customer has been asked for a slot of the first pending request, or whether to go ahead with it. */
function interpretAnswer(chat: Chat, work: Work, reading: Reading, { confirming }: Before): Meaning {
  const { bot, session } = chat;
  const { text } = work;
  const { pending } = session;
  const [first, ...later] = pending as [Request, ...Request[]];
  const slot = missingSlot(bot, first)?.[1];
  if (!slot && isYesTo(chat, first, text)) {
    return wasAskedInTime(confirming, first, work) ? [{ ...first, isConfirmed: true }, ...later] : pending;
  }

  const filling = new Filling(chat, work);
  const isBare = filling.isBareValue(first);
  const takesOwnWords = slot !== undefined && 'freeText' in slot;
  const isNew = ({ intent }: Ask) => !pending.some((request) => request.intent === intent);
  const outweighsAnswer = (ask: Ask) =>
    takesOwnWords
      ? bot.isBuiltIn(ask.intent) || isAsking(ask.text) || ask.confidence >= SURE_OVER_OWN_WORDS
      : ask.intent === HANDOFF ||
        !(cannotSay(ask.text) || (filling.namesChoice(slot, ask.text) && !isAsking(ask.text)));
  const asks = isBare ? [] : withoutSmallTalk(reading.asks).filter(isNew).filter(isSure).filter(outweighsAnswer);
  const others = asks.filter((ask) => isSerious(ask) && ask.intent !== NEVER_MIND);

  // A reason is often a refusal of the goods. It takes the request back only if it names the act.
  if (reading.refused?.includes(first.intent) && (!takesOwnWords || namesAct(bot, first.intent, text))) {
    const left = pending.filter(({ intent }) => !reading.refused?.includes(intent));
    return reading.asks.length > 0 ? openRequests(chat, filling, reading.asks, left) : drop(chat, left);
  }
  if (!isBare && isNeverMind(text)) return others.length > 0 ? filling.open(others) : drop(chat, []);

  const isAlsoAnswer = reading.asks.length > 1 && !reading.asks.every(isNew);
  const mayBeFreeText = asks.length === 0 && !reading.refused?.includes(HANDOFF);
  if ((!asks.some(isSerious) || isAlsoAnswer) && filling.answer(pending, mayBeFreeText)) {
    return [...pending, ...(isAlsoAnswer ? filling.open(others) : [])];
  }
  if (others.length > 0) {
    // Asked again after another answer, a confirmation could take the "ok" that was meant for that answer.
    if (!slot && startsWithYes(text)) return [...filling.open(others), ...pending];
    return openRequests(chat, filling, others, slot ? pending : []);
  }
  if (reading.refused?.includes(HANDOFF)) return pending;
  const isNoLabel = inEveryLanguage(bot.texts.no).some((label) => normalise(label) === normalise(text));
  if (!slot && (isNoLabel || isNo(text))) return drop(chat, later);
  if (slot && cannotSay(text)) return 'needs help';
  return asks.length > 0 ? openRequests(chat, filling, asks, pending) : 'unsure';
}

function offerGuesses(chat: Chat, work: Work, guesses: readonly string[]): void {
  const { bot, session } = chat;
  const intents = guesses.filter((intent) => bot.intents.has(intent)).slice(0, MAX_GUESSES);
  if (intents.length > 0) session.offered = { intents, text: work.text };
  const choices = [...intents.map((intent) => chat.titleOf(intent)), ...chat.personChoice];
  chat.say({ text: intents.length > 0 ? bot.texts.guesses : bot.texts.unsure, choices }, 'unsure');
}

function misunderstand(chat: Chat, work: Work, { guesses = [] }: Reading, needsHelp: boolean): void {
  const { bot, session, context } = chat;
  const [first] = session.pending;
  if (!work.complaint && !needsHelp) context.measure(intentCount, { intent: ':unsure' });
  // An answer that fits no slot, or a stray "ok", is not a request that the bot should learn.
  if (!first && !isClearYes(work.text))
    context.entries.misunderstood.set(work.messageId, { text: work.text, at: work.sentAt });
  if (++session.misunderstandings >= bot.misunderstandingLimit) return chat.giveUp('misunderstood');
  if (!first) offerGuesses(chat, work, guesses);
  else if (!needsHelp) askNext(chat);
  else {
    const text = missingSlot(bot, first)?.[1].help ?? bot.texts.help;
    chat.say({ text, choices: chat.personChoice }, 'asking', first.intent);
  }
  chat.endWork();
}

export function respond(chat: Chat, work: Work, heard: Reading): void {
  const { bot, session } = chat;
  // The bot may have been redefined since it asked.
  const isKnown = ({ intent }: { intent: string }) => bot.intents.has(intent);
  const reading = { ...heard, asks: heard.asks.filter(isKnown) };
  const stillOpen = (request: Request) => isOpen(bot, request);
  session.pending = session.pending.filter(stillOpen);
  const { confirming, offered } = session;
  Object.assign(session, { confirming: undefined, offered: undefined });

  const interpret = session.pending.length > 0 ? interpretAnswer : interpretFreely;
  const meaning = chat.attempt('slot', () => interpret(chat, work, reading, { confirming, offered }));
  if (!meaning) return chat.giveUp('failure');
  if (typeof meaning === 'string') return misunderstand(chat, work, reading, meaning === 'needs help');
  session.misunderstandings = 0;
  session.pending = meaning.filter(stillOpen);
  work.tasks = meaning
    .filter((request) => !stillOpen(request))
    .map((request) => ({ ...request, started: [], results: {} }));
  advance(chat, work);
}
