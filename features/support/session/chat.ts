import type { ActorContext, Source } from '../../../index.ts';
import type { RunningBot } from '../bot/bot.ts';
import { HANDOFF } from '../bot/built-ins.ts';
import type { Question, Reply, Text } from '../bot/definition.ts';
import { reasonOf } from '../bot/failure.ts';
import { inLanguage, languageOf, languageOfTag } from '../bot/language.ts';
import { type Shown, show } from '../bot/replies.ts';
import { describeAct } from '../bot/titles.ts';
import { failureCount, handoffCount } from '../metrics.ts';
import { reportActions } from './answering.ts';
import { describeMessage, describeSession, unreadFrom } from './shapes.ts';
import type {
  HandoffReason,
  MessageStatus,
  Misunderstood,
  Person,
  Request,
  Session,
  Side,
  StoredMessage,
  Work,
} from './stored.ts';

export type SessionContext = ActorContext<
  Session,
  { messages: Source<StoredMessage>; keyed: Source<true>; misunderstood: Source<Misunderstood> }
>;

/** One session during one turn: the moves that the bot, the customer and agents have in common. */
export class Chat {
  readonly bot: RunningBot;
  readonly context: SessionContext;
  readonly session: Session;

  constructor(bot: RunningBot, context: SessionContext) {
    this.bot = bot;
    this.context = context;
    this.session = context.state;
  }

  get languages(): string[] {
    return [this.session.language, this.bot.language, 'en'];
  }

  get firstLanguage(): string {
    return languageOfTag(this.session.context.language) ?? this.bot.language;
  }

  get idleMs(): number {
    return this.session.status === 'bot' ? this.bot.idleMs : this.bot.handoffIdleMs;
  }

  get personChoice(): Text[] {
    return this.bot.intents.has(HANDOFF) ? [this.bot.texts.person] : [];
  }

  followLanguageOf(text: string): void {
    this.session.language = languageOf(text, this.session.language, this.firstLanguage);
  }

  titleOf(intent: string): string {
    return inLanguage(this.bot.titleOf(intent), this.languages);
  }

  /** The text, with the request and its values in place of `{act}`. */
  about({ intent, slots }: Request, text: Text): string {
    const act = describeAct(this.titleOf(intent), this.bot.intents.get(intent) ?? {}, slots, this.languages);
    return inLanguage(text, this.languages).replaceAll('{act}', () => act);
  }

  questionOf({ messageId, text }: Work, { intent, slots }: Request): Omit<Question, 'results'> {
    const { language, owner, context } = this.session;
    return { intent, sessionId: this.context.key, messageId, text, language, user: owner as Person, context, slots };
  }

  record(written: Omit<StoredMessage, 'createdAt'>): void {
    const { context, session } = this;
    const message = { ...written, createdAt: context.now };
    const sequence = ++session.messageCount;
    session.activeAt = context.now;
    context.entries.messages.set(String(sequence), message);
    const { status, work, unanswered = [] } = session;
    const owesMore = unanswered.length > 0 || (work !== undefined && work.messageId !== message.replyTo);
    const isAnswering = status === 'bot' && (message.from === 'user' || owesMore);
    const kind = message.from === 'user' ? 'chat.message' : 'chat.reply';
    this.#publish(kind, { ...describeMessage(sequence, message), isAnswering });
  }

  /** Marks the latest message. */
  markUnread(side: Side): void {
    const { unread, messageCount: last } = this.session;
    this.session.unread = { ...unread, [side]: { first: unread?.[side]?.first ?? last, last } };
  }

  markRead(side: Side, sequence: number): void {
    const { unread } = this.session;
    const range = unread?.[side];
    if (!range || sequence < range.first) return;
    unread[side] = sequence < range.last ? { ...range, first: sequence + 1 } : undefined;
    this.#publish('chat.read', { unreadFrom: unreadFrom(this.session) });
  }

  sayShown(shown: Shown, status: MessageStatus, intent?: string): void {
    const replyTo = this.session.work?.messageId;
    this.record({ ...shown, id: this.context.newId(), from: 'bot', status, replyTo, intent });
  }

  say(reply: Reply, status: MessageStatus, intent?: string): void {
    this.sayShown(show(reply, this.languages), status, intent);
  }

  startWork(sequence: number, { id: messageId, text }: { id: string; text: string }, sentAt: number): void {
    this.session.work = { messageId, sequence, text, sentAt, startedAt: this.context.now, tasks: [] };
    this.context.start('intent', { messageId, text } as never);
  }

  /** The message is answered, so the next that waits has its turn. */
  endWork(): void {
    const { context, session } = this;
    session.work = undefined;
    const sequence = session.unanswered?.shift();
    const next = sequence && context.entries.messages.get(String(sequence));
    if (!next) return;
    this.followLanguageOf(next.text);
    this.startWork(sequence, next, next.sentAt ?? next.createdAt);
  }

  /** The bot answers nothing more of what was said. Calls that are still out go on. */
  dropWork(): void {
    const { context, session } = this;
    session.unanswered = undefined;
    if (session.work) reportActions(this, session.work);
    session.work = undefined;
    // A call that release 0.1.0 started holds the session's later messages.
    context.release();
  }

  moveTo(status: Session['status'], agent?: Person): void {
    const { context, session } = this;
    this.dropWork();
    Object.assign(session, { status, agent, pending: [], misunderstandings: 0, activeAt: context.now });
    Object.assign(session, { confirming: undefined, offered: undefined, answered: undefined });
    if (status === 'bot') session.handoff = undefined;
    if (status === 'closed') {
      session.closedAt = context.now;
      context.cancelTimer('idle');
    } else {
      this.wakeAt(context.now + this.idleMs);
    }
    const summary = describeSession(context.key, session);
    this.#publish('chat.status', { status, agent: summary.agent, handoff: summary.handoff, isAnswering: false });
  }

  /** To this agent, or else to the queue. */
  handOver(reason: HandoffReason, agent?: Person): void {
    this.session.handoff = { reason, at: this.context.now };
    this.context.measure(handoffCount, { reason });
    this.moveTo(agent ? 'agent' : 'waiting', agent);
  }

  giveUp(reason: HandoffReason, replyTo = this.session.work?.messageId): void {
    this.dropWork();
    const hasFailed = reason === 'failure';
    const shown = show(this.bot.texts[hasFailed ? 'failed' : 'handoff'], this.languages);
    const status = hasFailed ? 'failed' : 'handed_over';
    this.record({ ...shown, id: this.context.newId(), from: 'bot', status, replyTo });
    this.handOver(reason);
  }

  countFailure(step: string, reason: string): void {
    this.context.measure(failureCount, { step, reason });
  }

  /** Runs the adopter's synchronous code. A throw would leave the customer unanswered, so it gives undefined instead. */
  attempt<Value>(step: 'slot' | 'reply', run: () => Value): Value | undefined {
    try {
      return run();
    } catch (error) {
      this.bot.logger?.error({ err: error, session: this.context.key }, `the support bot failed on a ${step}`);
      this.countFailure(step, reasonOf({ message: error instanceof Error ? error.message : '' }));
      return undefined;
    }
  }

  wakeAt(dueAt: number): void {
    this.context.setTimer('idle', dueAt, 'idle', {});
  }

  #publish(kind: string, details: object): void {
    const sessionId = this.context.key;
    const event = { kind, sessionId, userId: this.session.owner?.id, ...details };
    this.context.publish(`session:${sessionId}`, event);
  }
}
