// Decides what a message means, given what the bot has just asked.
import { NEVER_MIND, SMALL_TALK } from '../bot/built-ins.ts';
import type { Ask } from '../intents/parts.ts';
import { intentCount } from '../metrics.ts';
import { advance, askNext } from './answering.ts';
import type { Chat } from './chat.ts';
import { Filling, missingSlot } from './filling.ts';
import type { Request, Work } from './stored.ts';

/** Only a guess this good outweighs a value that fits the open question. */
const SURE = 0.4;

/** The requests that are now open, or none if the message was not understood. */
function interpret(chat: Chat, work: Work, heard: readonly Ask[]): Request[] {
  const { bot, session } = chat;
  const filling = new Filling(chat, work);
  const { pending } = session;
  const serious = heard.filter(({ intent }) => !SMALL_TALK.includes(intent));
  const isNew = ({ intent }: Ask) => !pending.some((request) => request.intent === intent);
  let asks = (serious.length > 0 ? serious : heard.slice(0, 1)).filter(isNew);

  if (pending.length > 0) {
    const sure = asks.filter(({ confidence }) => confidence >= SURE);
    const changesSubject = sure.some((ask) => serious.includes(ask)) && !filling.isBareValue(pending);
    const isAlsoAnswer = heard.length > 1 && !heard.every(isNew);
    if ((!changesSubject || isAlsoAnswer) && filling.answer(pending, sure.length === 0)) {
      return [...pending, ...(isAlsoAnswer ? filling.open(sure) : [])];
    }
  }
  if (asks.length === 0) return [];

  // A value for the new request must not also complete an older one, so that one goes. Small talk leaves it open.
  const replacesPending = asks.some(({ intent }) => intent === NEVER_MIND || bot.intents.get(intent)?.slots);
  if (asks.length > 1) asks = asks.filter(({ intent }) => intent !== NEVER_MIND);
  return [...filling.open(asks), ...(replacesPending ? [] : pending)];
}

function misunderstand(chat: Chat, work: Work): void {
  const { bot, session, context } = chat;
  if (!work.complaint) context.measure(intentCount, { intent: ':unsure' });
  if (++session.misunderstandings >= bot.misunderstandingLimit) return chat.giveUp('misunderstood');
  if (session.pending.length > 0) askNext(chat);
  else chat.say({ text: bot.texts.unsure, choices: bot.intents.has('handoff') ? [bot.texts.person] : [] }, 'unsure');
  chat.stopWork();
}

export function respond(chat: Chat, work: Work, asks: readonly Ask[]): void {
  const { bot, session } = chat;
  // The bot may have been redefined since it asked.
  const isKnown = ({ intent }: { intent: string }) => bot.intents.has(intent);
  const lacksSlot = (request: Request) => missingSlot(bot, request) !== undefined;
  session.pending = session.pending.filter(lacksSlot);

  const requests = chat.attempt('slot', () => interpret(chat, work, asks.filter(isKnown)));
  if (!requests) return chat.giveUp('failure');
  if (requests.length === 0) return misunderstand(chat, work);
  session.misunderstandings = 0;
  session.pending = requests.filter(lacksSlot);
  work.tasks = requests
    .filter((request) => !lacksSlot(request))
    .map((request) => ({ ...request, started: [], results: {} }));
  advance(chat, work);
}
