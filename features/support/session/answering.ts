// Starts each task's lookups and action as they become ready, and replies once all have ended.
import type { EffectFailure } from '../../../index.ts';
import { NEVER_MIND } from '../bot/built-ins.ts';
import type { Intent, Question, Reply } from '../bot/definition.ts';
import { reasonOf } from '../bot/failure.ts';
import { inLanguage } from '../bot/language.ts';
import { asReply, type Shown, show, toRich } from '../bot/replies.ts';
import { labelsOf } from '../bot/slots.ts';
import { ACTION, type CallInput, lookupEffect, questionOf } from './calls.ts';
import type { Chat } from './chat.ts';
import { missingSlot } from './filling.ts';
import type { MessageStatus, Person, Request, Task, Work } from './stored.ts';

/** All of one message's results, so that they fit in the session's state. */
const MAX_RESULT_BYTES = 96 * 1024;

interface Answer {
  shown: Shown;
  status: MessageStatus;
  intent: string;
}

const foundNothing = (task: Task) => Object.values(task.results).includes('null');
const resultsOf = (task: Task, lookups: readonly string[]) =>
  Object.fromEntries(lookups.map((name) => [name, task.results[lookupEffect(name)] as string]));

function inputOf({ context, session }: Chat, work: Work, task: Task, lookups: readonly string[]): CallInput {
  const { intent, slots } = task;
  const { messageId, text } = work;
  const about = { language: session.language, user: session.owner as Person, context: session.context };
  return {
    task: work.tasks.indexOf(task),
    question: { intent, sessionId: context.key, messageId, text, ...about, slots },
    results: resultsOf(task, lookups),
  };
}

/** Returns whether the task still waits for a call. */
function startReadyCalls(chat: Chat, work: Work, task: Task): boolean {
  if (task.hasFailed || foundNothing(task)) return false;
  const { lookups = {}, action } = chat.bot.intents.get(task.intent) ?? {};
  const calls = Object.entries(lookups).map(([name, { after = [] }]) => ({ effect: lookupEffect(name), after }));
  if (action) calls.push({ effect: ACTION, after: Object.keys(lookups) });
  const hasEnded = (effect: string) => task.results[effect] !== undefined;

  for (const { effect, after } of calls) {
    if (task.started.includes(effect) || !after.map(lookupEffect).every(hasEnded)) continue;
    task.started.push(effect);
    chat.context.start(effect, inputOf(chat, work, task, after) as never, { hold: true });
  }
  return !calls.every(({ effect }) => hasEnded(effect));
}

function compose(chat: Chat, work: Work, task: Task): Answer {
  const { bot, session, languages } = chat;
  const { intent } = task;
  const { lookups = {}, reply, notFound } = bot.intents.get(intent) as Intent;
  const isMissing = foundNothing(task);
  const question: Question = questionOf(inputOf(chat, work, task, isMissing ? [] : Object.keys(lookups)));
  const isTemplate = reply !== undefined && typeof reply !== 'function';
  const give = () =>
    typeof reply === 'function' ? reply(question) : (reply ?? JSON.parse(task.results[ACTION] ?? ''));
  const given: Reply | null = isMissing ? null : give();

  const said = given === null ? (notFound ?? bot.texts.notFound) : asReply(given);
  const shown = show(said, languages, (given === null ? notFound : isTemplate) ? question : undefined);
  if (given === null) for (const name of Object.keys(task.slots)) delete session.remembered[name];
  const status = given === null ? 'not_found' : intent === NEVER_MIND ? 'dropped' : 'answered';
  return { shown, intent, status: toRich(said).handoff ? 'handed_over' : status };
}

export function askNext(chat: Chat): void {
  const request = chat.session.pending[0] as Request;
  const slot = missingSlot(chat.bot, request)?.[1];
  if (!slot) return;
  const text = [chat.session.work?.complaint, inLanguage(slot.prompt, chat.languages)].filter(Boolean).join(' ');
  chat.say({ text, choices: labelsOf(slot)?.slice(0, 20) }, 'asking', request.intent);
}

function finish(chat: Chat, work: Work): void {
  const answers = work.tasks.map((task) =>
    task.hasFailed ? undefined : chat.attempt('reply', () => compose(chat, work, task)),
  );
  for (const answer of answers) if (answer) chat.sayShown(answer.shown, answer.status, answer.intent);
  if (answers.includes(undefined)) return chat.giveUp('failure');
  if (answers.some((answer) => answer?.status === 'handed_over')) return chat.handOver('requested');
  if (chat.session.pending.length > 0) askNext(chat);
  chat.stopWork();
}

export function advance(chat: Chat, work: Work): void {
  const waiting = work.tasks.filter((task) => startReadyCalls(chat, work, task));
  if (waiting.length === 0) finish(chat, work);
}

/** Takes a call's result, as JSON text, or its failure. */
export function endCall(chat: Chat, effect: string, input: CallInput, ending: string | EffectFailure): void {
  const { work } = chat.session;
  const task = work?.messageId === input.question.messageId ? work.tasks[input.task] : undefined;
  if (!work || !task || task.hasFailed) return;
  const kept = work.tasks.flatMap(({ results }) => Object.values(results));
  if (typeof ending === 'string' && Buffer.byteLength(kept.join('') + ending) <= MAX_RESULT_BYTES) {
    task.results[effect] = ending;
  } else {
    task.hasFailed = true;
    chat.countFailure(effect, typeof ending === 'string' ? 'too_large' : reasonOf(ending));
  }
  advance(chat, work);
}
