import { type Caller, collection, defineActor, type Effect, type EffectFailure, Type } from '../../../index.ts';
import { Nothing, UserText } from '../../common/index.ts';
import type { RunningBot } from '../bot/bot.ts';
import { HANDOFF } from '../bot/built-ins.ts';
import { reasonOf } from '../bot/failure.ts';
import { inLanguage } from '../bot/language.ts';
import { isSure } from '../intents/parts.ts';
import type { Heard, Understanding } from '../intents/understand.ts';
import { endCall } from './answering.ts';
import { type CallInput, callEffects } from './calls.ts';
import { Chat, type SessionContext } from './chat.ts';
import { respond } from './dialogue.ts';
import { type Misunderstood, type StoredMessage, unopened } from './stored.ts';

const MAX_CONTEXT_BYTES = 4096;
const MAX_UNANSWERED = 1000;
/** Work that has not ended by then never will: its lookup was taken out of the config while it ran. */
const STALLED_MS = 15 * 60_000;

export const MessageText = UserText(2000);
export const OpeningContext = Type.Refine(
  Type.Record(Type.String(), Type.Unknown(), { description: `Any JSON object of at most ${MAX_CONTEXT_BYTES} bytes.` }),
  (context) => Buffer.byteLength(JSON.stringify(context)) <= MAX_CONTEXT_BYTES,
  () => `must be at most ${MAX_CONTEXT_BYTES} bytes`,
);
export const Claim = Type.Object({
  force: Type.Optional(Type.Boolean({ description: 'Takes the session even from another agent.' })),
});
export const Read = Type.Object({
  sequence: Type.Integer({ minimum: 0, description: 'The last message that was read.' }),
});
const Written = Type.Object({ id: Type.String(), text: MessageText, isKeyed: Type.Boolean() });

export const isAgent = (caller: Caller | undefined): boolean => caller?.roles.includes('agent') === true;
const personOf = ({ id, name }: Caller) => ({ id, name });

/** Refuses all but an open session's owner or agents, whichever the message is for. */
function admit(chat: Chat, who: 'owner' | 'agent' | 'either'): Chat {
  const { context, session } = chat;
  const isOwner = session.owner?.id === context.caller.id;
  const isAllowed = (who !== 'agent' && isOwner) || (who !== 'owner' && isAgent(context.caller));
  if (!session.owner || !isAllowed) context.reject('not_found', 'There is no such session.');
  if (session.status === 'closed') context.reject('session_closed', 'This session is closed. Open a new one.');
  return chat;
}

function refuseIfAnothers({ context, session }: Chat): void {
  if (!session.agent || session.agent.id === context.caller.id) return;
  context.reject('already_claimed', 'An agent has this session.');
}

function takeOver(chat: Chat): void {
  const { bot, context, session } = chat;
  const caller = personOf(context.caller);
  if (session.status === 'bot') return chat.handOver('takeover', caller);
  if (session.agent?.id === caller.id) return;
  if (session.agent) {
    const text = inLanguage(bot.texts.takenOver, chat.languages);
    chat.record({ id: context.newId(), text, from: 'bot', author: caller, status: 'taken_over' });
  }
  chat.moveTo('agent', caller);
}

/** A message is listed at once. If the bot is busy, it is answered in its turn. */
function takeMessage(chat: Chat, { id, text }: { id: string; text: string }): void {
  const { context, session } = chat;
  const { work, unanswered = [] } = session;
  if (unanswered.length >= MAX_UNANSWERED) context.reject('session_busy', 'Too many messages wait for an answer.');
  const sentAt = context.acceptedAt;
  chat.record({ id, text, from: 'user', author: personOf(context.caller), status: 'received', sentAt: work && sentAt });
  session.lastUserMessageId = id;
  if (!work) chat.followLanguageOf(text);
  if (session.status !== 'bot') return chat.markUnread('agent');
  if (!work) return chat.startWork(session.messageCount, { id, text }, sentAt);
  session.unanswered = [...unanswered, session.messageCount];
  // It is also read now, since a request for a person must not wait for a lookup.
  context.start('intent', { messageId: id, text, waitsAt: session.messageCount } as never);
}

/** The engine forgets an idempotency key after a day, but a message's id must never be used twice. */
function isRepeat({ context }: Chat, { id, isKeyed }: { id: string; isKeyed: boolean }): boolean {
  if (isKeyed && context.entries.keyed.has(id)) return true;
  if (isKeyed) context.entries.keyed.set(id, true);
  return false;
}

// The timer is not moved for every message. It looks when it is due, and sets itself again.
function closeIfIdle(chat: Chat): void {
  const { bot, context, session } = chat;
  if (session.status === 'closed') return;
  const quietMs = context.now - session.activeAt;
  if (session.work && context.now - (session.work.startedAt ?? session.activeAt) >= Math.max(chat.idleMs, STALLED_MS)) {
    chat.countFailure('answer', 'stalled');
    return chat.giveUp('failure');
  }
  if (quietMs < chat.idleMs) return chat.wakeAt(session.activeAt + chat.idleMs);
  if (session.work) return chat.wakeAt(context.now + chat.idleMs);
  chat.say(bot.texts.idle, 'closed');
  chat.moveTo('closed');
}

function hear(chat: Chat, { messageId, waitsAt }: Heard, ending: Understanding | EffectFailure): void {
  const { work, unanswered } = chat.session;
  if (waitsAt && unanswered?.includes(waitsAt)) {
    if ('asks' in ending && ending.asks.some((ask) => isSure(ask) && ask.intent === HANDOFF)) {
      chat.giveUp('requested', messageId);
    }
    return;
  }
  if (work?.messageId !== messageId || work.tasks.length > 0) return;
  if (!('asks' in ending)) {
    chat.countFailure('intent', reasonOf(ending));
    return chat.giveUp('failure');
  }
  if (ending.sentimentFailure) chat.countFailure('sentiment', ending.sentimentFailure);
  if (ending.isUpset) chat.giveUp('sentiment');
  else respond(chat, work, ending);
}

export function defineSessionActor(bot: RunningBot, understand: Effect<Heard, Understanding>) {
  const chatOf = (context: unknown) => new Chat(bot, context as SessionContext);
  const calls = [...callEffects(bot)].map(([name, call]) => {
    const end = (context: unknown, ending: string | EffectFailure, input: CallInput) =>
      endCall(chatOf(context), name, input, ending);
    return [name, { call, done: end, failed: end }] as const;
  });
  const heard = (context: unknown, ending: Understanding | EffectFailure, input: Heard) =>
    hear(chatOf(context), input, ending);

  return defineActor({
    name: 'supportSession',
    state: unopened,
    collections: {
      messages: collection<StoredMessage>(),
      keyed: collection<true>(),
      misunderstood: collection<Misunderstood>(),
    },
    version: 2,
    upgrades: { 2: {} },
    effects: { ...Object.fromEntries(calls), intent: { call: understand, done: heard, failed: heard } },
    messages: {
      open: {
        schema: Type.Object({ context: OpeningContext }),
        handle(context, given) {
          const chat = chatOf(context);
          context.reply({ id: context.key });
          if (chat.session.owner) return;
          Object.assign(chat.session, given, { owner: personOf(context.caller), createdAt: context.now });
          chat.session.language = chat.firstLanguage;
          chat.moveTo('bot');
        },
      },
      say: {
        schema: Written,
        handle(context, written) {
          const chat = admit(chatOf(context), 'owner');
          if (isRepeat(chat, written)) return;
          takeMessage(chat, written);
        },
      },
      read: {
        schema: Read,
        handle(context, { sequence }) {
          const chat = chatOf(context);
          const { owner, agent } = chat.session;
          const { id } = context.caller;
          if (id === owner?.id || id === agent?.id) chat.markRead(id === owner?.id ? 'user' : 'agent', sequence);
        },
      },
      askForPerson: {
        schema: Nothing,
        interrupt: true,
        handle(context) {
          const chat = admit(chatOf(context), 'owner');
          if (chat.session.status === 'bot') chat.giveUp('requested');
        },
      },
      claim: {
        schema: Claim,
        interrupt: true,
        handle(context, { force }) {
          const chat = admit(chatOf(context), 'agent');
          if (!force) refuseIfAnothers(chat);
          takeOver(chat);
        },
      },
      answer: {
        schema: Written,
        interrupt: true,
        handle(context, written) {
          const chat = admit(chatOf(context), 'agent');
          if (isRepeat(chat, written)) return;
          refuseIfAnothers(chat);
          takeOver(chat);
          const { agent: author, lastUserMessageId: replyTo } = chat.session;
          chat.record({ id: written.id, text: written.text, from: 'agent', author, status: 'answered', replyTo });
          chat.markUnread('user');
        },
      },
      giveBack: {
        schema: Nothing,
        handle(context) {
          const chat = admit(chatOf(context), 'either');
          refuseIfAnothers(chat);
          if (chat.session.status !== 'bot') chat.moveTo('bot');
        },
      },
      close: {
        schema: Nothing,
        handle(context) {
          const chat = admit(chatOf(context), 'either');
          if (chat.session.owner?.id !== context.caller.id) refuseIfAnothers(chat);
          chat.moveTo('closed', chat.session.agent);
        },
      },
      discard: {
        schema: Nothing,
        handle(context) {
          const { closedAt = Number.POSITIVE_INFINITY } = context.state;
          if (bot.keepClosedMs !== undefined && closedAt + bot.keepClosedMs <= context.now) context.destroy();
        },
      },
      idle: { schema: Nothing, interrupt: true, handle: (context) => closeIfIdle(chatOf(context)) },
    },
  });
}

export type SessionActor = ReturnType<typeof defineSessionActor>;
