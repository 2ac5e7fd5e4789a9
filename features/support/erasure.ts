import { type UserData, userActor, userEntries } from '../../index.ts';
import type { RunningBot } from './bot/bot.ts';
import type { SessionActor } from './session/actor.ts';
import { Chat, type SessionContext } from './session/chat.ts';

/** A customer's sessions go whole. An agent's messages leave blanks, and their sessions go back to the queue. */
export const supportData = (actor: SessionActor, bot: RunningBot): UserData[] => [
  userActor(actor, ({ owner }) => owner?.id),
  userEntries(actor, actor.state, {
    match: ({ value: { agent, owner } }, userId) => agent?.id === userId && owner?.id !== userId,
    show: () => undefined,
    erase(context) {
      if (context.state.status === 'agent') new Chat(bot, context as unknown as SessionContext).moveTo('waiting');
      context.state.agent = undefined;
    },
  }),
  userEntries(actor, actor.collections.messages, {
    match: ({ value: { from, author } }, userId) => from !== 'user' && author?.id === userId,
    erase: ({ entries }, { key, value }) =>
      entries.messages.set(key, { ...value, author: undefined, text: value.from === 'agent' ? '' : value.text }),
  }),
];
