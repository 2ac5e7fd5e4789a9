// What a session stores. Add optional fields freely; any other change needs a new actor version with an upgrade.
import type { SlotValue } from '../bot/definition.ts';
import type { Shown } from '../bot/replies.ts';

export const SESSION_STATUSES = ['bot', 'waiting', 'agent', 'closed'] as const;
export const HANDOFF_REASONS = ['requested', 'misunderstood', 'failure', 'sentiment', 'takeover'] as const;
export const MESSAGE_STATUSES = [
  'received',
  'answered',
  'asking',
  'confirming',
  'not_found',
  'unsure',
  'dropped',
  'uncertain',
  'failed',
  'handed_over',
  'taken_over',
  'closed',
] as const;

export type HandoffReason = (typeof HANDOFF_REASONS)[number];
export type MessageStatus = (typeof MESSAGE_STATUSES)[number];

export interface Person {
  id: string;
  name?: string;
}

/** Something that the customer asked for, with the slots filled so far. */
export interface Request {
  intent: string;
  slots: Record<string, SlotValue>;
  /** The customer has said yes to these very values. */
  isConfirmed?: boolean;
}

/** The question before an action, while it is the last thing that the bot said. */
export interface Confirming {
  /** The intent and values that it named, as JSON text. */
  request: string;
  sequence: number;
  at: number;
}

export type Side = 'user' | 'agent';

/** A request that has all its slots. Its calls are named after their effects. */
export interface Task extends Request {
  started: string[];
  /** As JSON text, so that nothing a service sends can be unfit to store. */
  results: Record<string, string>;
  hasFailed?: boolean;
}

/** The answering of one message. A result counts only while this is still the work that asked for it. */
export interface Work {
  messageId: string;
  sequence?: number;
  text: string;
  /** When the message was accepted, which is what "yesterday" goes by. */
  sentAt: number;
  startedAt?: number;
  tasks: Task[];
  /** Said before the next question, when a slot's check refused a value. */
  complaint?: string;
}

export interface Session {
  /** Null until the session is opened. */
  owner: Person | null;
  status: (typeof SESSION_STATUSES)[number];
  agent?: Person;
  handoff?: { reason: HandoffReason; at: number };
  context: Record<string, unknown>;
  language: string;
  createdAt: number;
  activeAt: number;
  closedAt?: number;
  messageCount: number;
  lastUserMessageId?: string;
  misunderstandings: number;
  /** Requests that lack a slot or a yes. The customer has been asked about the first. */
  pending: Request[];
  confirming?: Confirming;
  /** The guesses that were offered, and the message that they are about. */
  offered?: { intents: string[]; text: string };
  /** What was answered last, for "and 1002?" to follow on from. */
  answered?: Request[];
  remembered: Record<string, SlotValue>;
  work?: Work;
  /** The sequences of the customer's messages that wait for the work to end. */
  unanswered?: number[];
  /** Actions that were still out when their work was cut short, as `messageId/task`. */
  unsettled?: string[];
  /** The sequences of the first and last message that each side has yet to read. */
  unread?: Partial<Record<Side, { first: number; last: number }>>;
}

/** Kept under its place in the session, counted from 1. */
export interface StoredMessage extends Shown {
  id: string;
  from: 'user' | 'bot' | 'agent';
  author?: Person;
  status: MessageStatus;
  replyTo?: string;
  intent?: string;
  createdAt: number;
  /** When it was accepted, if it then had to wait for the bot. */
  sentAt?: number;
}

/** Kept under the message's id. */
export interface Misunderstood {
  text: string;
  at: number;
}

export const unopened = (): Session => ({
  owner: null,
  status: 'bot',
  context: {},
  language: 'en',
  createdAt: 0,
  activeAt: 0,
  messageCount: 0,
  misunderstandings: 0,
  pending: [],
  remembered: {},
});
