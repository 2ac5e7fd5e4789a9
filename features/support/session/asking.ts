// The bot's questions: for a slot's value, and for the yes without which no action runs.
import type { RunningBot } from '../bot/bot.ts';
import type { Intent, Slot } from '../bot/definition.ts';
import { inEveryLanguage, inLanguage } from '../bot/language.ts';
import { asReply, type Shown, show } from '../bot/replies.ts';
import { labelsOf } from '../bot/slots.ts';
import { showValue } from '../bot/titles.ts';
import { isClearYes, plain } from '../wording/answers.ts';
import type { Chat } from './chat.ts';
import { missingSlot } from './filling.ts';
import type { Confirming, Request, Work } from './stored.ts';

/** After a longer silence the customer may have lost track of the question, so it is asked again. */
const YES_WITHIN_MS = 5 * 60_000;

const asksFirst = (intent: Intent | undefined) => intent?.action !== undefined && intent.confirm !== false;

export const needsYes = (bot: RunningBot, request: Request): boolean =>
  asksFirst(bot.intents.get(request.intent)) && !request.isConfirmed;

/** Whether the bot has something to ask before it can answer the request. */
export const isOpen = (bot: RunningBot, request: Request): boolean =>
  missingSlot(bot, request) !== undefined || needsYes(bot, request);

const fingerprint = ({ intent, slots }: Request) => JSON.stringify([intent, slots]);

export function isYesTo({ bot }: Chat, request: Request, text: string): boolean {
  if (inEveryLanguage(bot.texts.yes).some((label) => plain(label) === plain(text))) return true;
  const { slots = {} } = bot.intents.get(request.intent) as Intent;
  // Own words could hold anything, such as "maybe".
  const values = Object.entries(request.slots).flatMap(([name, value]) =>
    typeof value === 'string' && !('freeText' in (slots[name] ?? {})) ? value : [],
  );
  return isClearYes(text, inEveryLanguage(bot.titleOf(request.intent)), values);
}

/** A yes counts only for the values that were named, and only if it was written after the question and soon. */
export function wasAskedInTime(asked: Confirming | undefined, request: Request, { sequence = 0, sentAt }: Work) {
  if (asked?.request !== fingerprint(request) || sequence < asked.sequence) return false;
  return sentAt >= asked.at && sentAt - asked.at <= YES_WITHIN_MS;
}

function confirmation(chat: Chat, request: Request): Shown {
  const { bot, languages } = chat;
  const { confirm, slots = {} } = bot.intents.get(request.intent) as Intent;
  const choices = [bot.texts.yes, bot.texts.no];
  if (!confirm) return show({ text: chat.about(request, bot.texts.confirm), choices }, languages);
  const question = { ...chat.questionOf(chat.session.work as Work, request), results: {} };
  if (typeof confirm === 'function') return show(asReply({ text: confirm(question), choices }), languages);
  const labelled = Object.entries(request.slots).map(([name, value]) => [
    name,
    typeof value === 'string' ? showValue(slots[name], value, languages) : value,
  ]);
  return show({ text: confirm, choices }, languages, { ...question, slots: Object.fromEntries(labelled) });
}

function prompt(chat: Chat, name: string, slot: Slot): string {
  const { bot, session, languages } = chat;
  const purposes = session.pending
    .filter((request) => missingSlot(bot, request)?.[0] === name)
    .filter(({ intent }) => bot.intents.get(intent)?.title || asksFirst(bot.intents.get(intent)))
    .map(({ intent }) => chat.titleOf(intent));
  const purpose = [...new Set(purposes)].join(' / ');
  const lead = purpose && `${purpose}${session.language === 'zh' ? '：' : ': '}`;
  return [session.work?.complaint, lead + inLanguage(slot.prompt, languages)].filter(Boolean).join(' ');
}

/** Asks about the first pending request. If the adopter's wording fails, the customer gets a person. */
export function askNext(chat: Chat): void {
  const { bot, session, context } = chat;
  const request = session.pending[0] as Request;
  const [name, slot] = missingSlot(bot, request) ?? [];
  if (name && slot) {
    return chat.say(
      { text: prompt(chat, name, slot), choices: labelsOf(slot)?.slice(0, 20) },
      'asking',
      request.intent,
    );
  }
  if (!needsYes(bot, request)) return;
  const question = chat.attempt('reply', () => confirmation(chat, request));
  if (!question) return chat.giveUp('failure');
  chat.sayShown(question, 'confirming', request.intent);
  session.confirming = { request: fingerprint(request), sequence: session.messageCount, at: context.now };
}
