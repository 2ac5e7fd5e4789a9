// What a session stores. Add optional fields freely; any other change needs a new actor version with an upgrade.
import type { SlotValue } from '../bot/definition.ts';
import type { Shown } from '../bot/replies.ts';

export const SESSION_STATUSES = ['bot', 'waiting', 'agent', 'closed'] as const;
export const HANDOFF_REASONS = ['requested', 'misunderstood', 'failure', 'sentiment', 'takeover'] as const;
export const MESSAGE_STATUSES = [
  'received',
  'answered',
  'asking',
  'not_found',
  'unsure',
  'dropped',
  'failed',
  'handed_over',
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
}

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
  text: string;
  /** When the message was accepted, which is what "yesterday" goes by. */
  sentAt: number;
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
  /** Requests that lack a slot. The customer has been asked for the first one's first. */
  pending: Request[];
  remembered: Record<string, SlotValue>;
  work?: Work;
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
