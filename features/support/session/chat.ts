import type { ActorContext, Source } from '../../../index.ts';
import type { RunningBot } from '../bot/bot.ts';
import type { Reply } from '../bot/definition.ts';
import { reasonOf } from '../bot/failure.ts';
import { type Shown, show } from '../bot/replies.ts';
import { failureCount, handoffCount } from '../metrics.ts';
import { describeMessage, describeSession } from './shapes.ts';
import type { HandoffReason, MessageStatus, Person, Session, StoredMessage } from './stored.ts';

export type SessionContext = ActorContext<Session, { messages: Source<StoredMessage>; keyed: Source<true> }>;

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

  get idleMs(): number {
    return this.session.status === 'bot' ? this.bot.idleMs : this.bot.handoffIdleMs;
  }

  record(written: Omit<StoredMessage, 'createdAt'>): void {
    const { context, session } = this;
    const message = { ...written, createdAt: context.now };
    const sequence = ++session.messageCount;
    session.activeAt = context.now;
    context.entries.messages.set(String(sequence), message);
    this.#publish(message.from === 'user' ? 'chat.message' : 'chat.reply', describeMessage(sequence, message));
  }

  sayShown(shown: Shown, status: MessageStatus, intent?: string): void {
    const replyTo = this.session.work?.messageId;
    this.record({ ...shown, id: this.context.newId(), from: 'bot', status, replyTo, intent });
  }

  say(reply: Reply, status: MessageStatus, intent?: string): void {
    this.sayShown(show(reply, this.languages), status, intent);
  }

  /** Calls that are still out go on, but nobody waits for them and their results are ignored. */
  stopWork(): void {
    this.session.work = undefined;
    this.context.release();
  }

  moveTo(status: Session['status'], agent?: Person): void {
    const { context, session } = this;
    this.stopWork();
    Object.assign(session, { status, agent, pending: [], misunderstandings: 0, activeAt: context.now });
    if (status === 'bot') session.handoff = undefined;
    if (status === 'closed') {
      session.closedAt = context.now;
      context.cancelTimer('idle');
    } else {
      this.wakeAt(context.now + this.idleMs);
    }
    const summary = describeSession(context.key, session);
    this.#publish('chat.status', { status, agent: summary.agent, handoff: summary.handoff });
  }

  /** To this agent, or else to the queue. */
  handOver(reason: HandoffReason, agent?: Person): void {
    this.session.handoff = { reason, at: this.context.now };
    this.context.measure(handoffCount, { reason });
    this.moveTo(agent ? 'agent' : 'waiting', agent);
  }

  giveUp(reason: HandoffReason): void {
    if (reason === 'failure') this.say(this.bot.texts.failed, 'failed');
    else this.say(this.bot.texts.handoff, 'handed_over');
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
