// Starts each task's lookups and action as they become ready, and replies once all have ended.
import type { EffectFailure } from '../../../index.ts';
import { NEVER_MIND, SMALL_TALK } from '../bot/built-ins.ts';
import type { Intent, Question, Reply } from '../bot/definition.ts';
import { reasonOf } from '../bot/failure.ts';
import { inLanguage } from '../bot/language.ts';
import { asReply, type Shown, show, toRich } from '../bot/replies.ts';
import { isThanks } from '../wording/answers.ts';
import { askNext, isYesTo, needsYes } from './asking.ts';
import { ACTION, type CallInput, lookupEffect, questionOf } from './calls.ts';
import type { Chat } from './chat.ts';
import type { MessageStatus, Request, Task, Work } from './stored.ts';

/** All of one message's results, so that they fit in the session's state. */
const MAX_RESULT_BYTES = 96 * 1024;
const MAX_UNSETTLED = 10;

interface Answer {
  shown: Shown;
  status: MessageStatus;
  intent: string;
}

const foundNothing = (task: Task) => Object.values(task.results).includes('null');
const hasActed = (task: Task) => task.started.includes(ACTION);
const requestOf = ({ intent, slots }: Request): Request => ({ intent, slots });
const resultsOf = (task: Task, lookups: readonly string[]) =>
  Object.fromEntries(lookups.map((name) => [name, task.results[lookupEffect(name)] as string]));

function inputOf(chat: Chat, work: Work, task: Task, lookups: readonly string[]): CallInput {
  return { task: work.tasks.indexOf(task), question: chat.questionOf(work, task), results: resultsOf(task, lookups) };
}

/** Until the action has gone out, anything but another yes or thanks may be taking it back, in any language. */
function hasSecondThoughts(chat: Chat, task: Task): boolean {
  const later = chat.session.unanswered ?? [];
  return later.some((sequence) => {
    const text = chat.context.entries.messages.get(String(sequence))?.text ?? '';
    return !isYesTo(chat, task, text) && !isThanks(text);
  });
}

/** Returns whether the task still waits for a call. */
function startReadyCalls(chat: Chat, work: Work, task: Task): boolean {
  if (task.hasFailed || foundNothing(task)) return false;
  if (task.isConfirmed && !hasActed(task) && hasSecondThoughts(chat, task)) task.isConfirmed = false;
  if (!hasActed(task) && needsYes(chat.bot, task)) return false;
  const { lookups = {}, action } = chat.bot.intents.get(task.intent) ?? {};
  const calls = Object.entries(lookups).map(([name, { after = [] }]) => ({ effect: lookupEffect(name), after }));
  if (action) calls.push({ effect: ACTION, after: Object.keys(lookups) });
  const hasEnded = (effect: string) => task.results[effect] !== undefined;

  for (const { effect, after } of calls) {
    if (task.started.includes(effect) || !after.map(lookupEffect).every(hasEnded)) continue;
    task.started.push(effect);
    chat.context.start(effect, inputOf(chat, work, task, after) as never);
  }
  return !calls.every(({ effect }) => hasEnded(effect));
}

/** `acted` is the action's result, as JSON text. */
function compose(chat: Chat, question: Question, isMissing: boolean, acted = ''): Answer {
  const { bot, session, languages } = chat;
  const { intent } = question;
  const { reply, notFound } = bot.intents.get(intent) as Intent;
  const isTemplate = reply !== undefined && typeof reply !== 'function';
  const give = () => (typeof reply === 'function' ? reply(question) : (reply ?? JSON.parse(acted)));
  const given: Reply | null = isMissing ? null : give();

  const said = given === null ? (notFound ?? bot.texts.notFound) : asReply(given);
  const shown = show(said, languages, (given === null ? notFound : isTemplate) ? question : undefined);
  if (given === null) for (const name of Object.keys(question.slots)) delete session.remembered[name];
  const status = given === null ? 'not_found' : intent === NEVER_MIND ? 'dropped' : 'answered';
  return { shown, intent, status: toRich(said).handoff ? 'handed_over' : status };
}

/** Says the task's answer and gives its status, or gives undefined if it has none. */
function answer(chat: Chat, work: Work, task: Task): MessageStatus | undefined {
  if (task.hasFailed) return undefined;
  const isMissing = foundNothing(task);
  const lookups = isMissing ? [] : Object.keys(chat.bot.intents.get(task.intent)?.lookups ?? {});
  const composed = chat.attempt('reply', () =>
    compose(chat, questionOf(inputOf(chat, work, task, lookups)), isMissing, task.results[ACTION]),
  );
  if (composed) chat.sayShown(composed.shown, composed.status, composed.intent);
  return composed?.status;
}

function finish(chat: Chat, work: Work): void {
  const { bot, session } = chat;
  const lacksYes = (task: Task) => !hasActed(task) && !task.hasFailed && !foundNothing(task) && needsYes(bot, task);
  session.pending.unshift(...work.tasks.filter(lacksYes).map(requestOf));
  const tasks = work.tasks.filter((task) => !lacksYes(task));
  const statuses = tasks.map((task) => answer(chat, work, task));
  work.tasks = [];

  const failed = tasks.filter((_, index) => !statuses[index]);
  if (failed.some(hasActed)) {
    const doubts = failed.filter(hasActed).map((task) => chat.about(task, bot.texts.uncertain));
    chat.say([...doubts, inLanguage(bot.texts.handoff, chat.languages)].join(' '), 'failed');
    return chat.handOver('failure');
  }
  if (failed.length > 0) return chat.giveUp('failure');
  if (statuses.includes('handed_over')) return chat.handOver('requested');
  const serious = tasks.filter(({ intent }) => !SMALL_TALK.includes(intent));
  if (serious.length > 0) session.answered = serious.map(requestOf);
  if (session.pending.length > 0) askNext(chat);
  chat.endWork();
}

export function advance(chat: Chat, work: Work): void {
  const waiting = work.tasks.filter((task) => startReadyCalls(chat, work, task));
  if (waiting.length === 0) finish(chat, work);
}

/** The work is cut short. Its lookups no longer matter, but what became of its actions does. */
export function reportActions(chat: Chat, work: Work): void {
  const { bot, session } = chat;
  for (const [index, task] of work.tasks.entries()) {
    if (!hasActed(task) || (task.results[ACTION] !== undefined && answer(chat, work, task))) continue;
    chat.say(chat.about(task, bot.texts.uncertain), 'uncertain', task.intent);
    if (task.hasFailed) continue;
    session.unsettled = [...(session.unsettled ?? []), `${work.messageId}/${index}`].slice(-MAX_UNSETTLED);
  }
}

/** Whoever has the session by now, both sides learn how an action ended that was reported as uncertain. */
function endLateAction(chat: Chat, input: CallInput, ending: string | EffectFailure): void {
  const { session } = chat;
  const call = `${input.question.messageId}/${input.task}`;
  if (!session.unsettled?.includes(call)) return;
  session.unsettled = session.unsettled.filter((other) => other !== call);
  if (typeof ending !== 'string') return chat.countFailure(ACTION, reasonOf(ending));
  const late = chat.attempt('reply', () => compose(chat, questionOf(input), false, ending));
  if (!late) return;
  const { shown, status, intent } = late;
  chat.record({ ...shown, id: chat.context.newId(), from: 'bot', status, intent, replyTo: input.question.messageId });
  chat.markUnread('user');
  if (session.status === 'waiting' || session.status === 'agent') chat.markUnread('agent');
  // The question is no longer the last thing said, so an "ok" may be meant for this.
  session.confirming = undefined;
  if (status === 'handed_over' && session.status === 'bot') chat.handOver('requested');
}

/** Takes a call's result, as JSON text, or its failure. */
export function endCall(chat: Chat, effect: string, input: CallInput, ending: string | EffectFailure): void {
  const { work } = chat.session;
  const task = work?.messageId === input.question.messageId ? work.tasks[input.task] : undefined;
  if (!task && effect === ACTION) return endLateAction(chat, input, ending);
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
