// Sessions and messages as clients see them.
import { type Static, Type } from '../../../index.ts';
import { isoTime, Nullable, Time } from '../../common/index.ts';
import {
  HANDOFF_REASONS,
  MESSAGE_STATUSES,
  type Person,
  SESSION_STATUSES,
  type Session,
  type StoredMessage,
} from './stored.ts';

const PersonShape = Type.Object({ id: Type.String(), name: Nullable(Type.String()) }, { title: 'Participant' });

export const MessageShape = Type.Object(
  {
    id: Type.String(),
    sequence: Type.Integer({ description: 'Its place in the session, from 1.' }),
    from: Type.Enum(['user', 'bot', 'agent']),
    author: Nullable(PersonShape),
    text: Type.String(),
    status: Type.Enum(MESSAGE_STATUSES),
    replyTo: Nullable(Type.String({ description: "The id of the customer's message that it answers." })),
    intent: Nullable(Type.String()),
    attachments: Type.Array(Type.Object({ title: Type.String(), url: Type.String() })),
    choices: Type.Array(Type.String()),
    createdAt: Time,
  },
  { title: 'ChatMessage' },
);

export const SessionShape = Type.Object(
  {
    id: Type.String(),
    status: Type.Enum(SESSION_STATUSES),
    user: PersonShape,
    agent: Nullable(PersonShape),
    handoff: Nullable(Type.Object({ reason: Type.Enum(HANDOFF_REASONS), at: Time })),
    unreadFrom: Type.Object(
      { user: Nullable(Type.Integer()), agent: Nullable(Type.Integer()) },
      { description: 'For each side, the sequence of the first message that it has yet to read.' },
    ),
    context: Type.Record(Type.String(), Type.Unknown()),
    createdAt: Time,
    closedAt: Nullable(Time),
  },
  { title: 'Session' },
);

export const LiveSessionShape = Type.Object(
  {
    ...SessionShape.properties,
    isAnswering: Type.Boolean({ description: 'Whether the bot is working on an answer.' }),
  },
  { title: 'LiveSession' },
);

export type SessionSummary = Static<typeof SessionShape>;

const describePerson = ({ id, name }: Person) => ({ id, name: name ?? null });

export const describeMessage = (sequence: number, message: StoredMessage): Static<typeof MessageShape> => ({
  id: message.id,
  sequence,
  from: message.from,
  author: message.author ? describePerson(message.author) : null,
  text: message.text,
  status: message.status,
  replyTo: message.replyTo ?? null,
  intent: message.intent ?? null,
  attachments: message.attachments ?? [],
  choices: message.choices ?? [],
  createdAt: isoTime(message.createdAt),
});

export const unreadFrom = ({ unread }: Pick<Session, 'unread'>): SessionSummary['unreadFrom'] => ({
  user: unread?.user?.first ?? null,
  agent: unread?.agent?.first ?? null,
});

export const describeSession = (id: string, session: Session): SessionSummary => ({
  id,
  status: session.status,
  user: describePerson(session.owner as Person),
  agent: session.agent ? describePerson(session.agent) : null,
  handoff: session.handoff ? { reason: session.handoff.reason, at: isoTime(session.handoff.at) } : null,
  unreadFrom: unreadFrom(session),
  context: session.context,
  createdAt: isoTime(session.createdAt),
  closedAt: session.closedAt ? isoTime(session.closedAt) : null,
});

export const describeLiveSession = (id: string, session: Session): Static<typeof LiveSessionShape> => ({
  ...describeSession(id, session),
  isAnswering: session.work !== undefined,
});
