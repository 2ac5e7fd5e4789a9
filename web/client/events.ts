// What the shipped channels carry.
import type { ChannelEvent } from './channels.ts';
import type { Calls } from './routes.ts';

export type Comment = Calls['GET /v1/comments/:id']['response'];
export type Session = Calls['GET /v1/sessions']['response']['items'][number];
export type ChatMessage = Calls['GET /v1/sessions/:session/messages']['response']['items'][number];

/** The author is as their token named them. Read the comment by id for what is left out. */
export type PushedComment = Omit<Comment, 'author' | 'replyTo' | 'isPinned' | 'isByOwner'> & {
  author: Omit<NonNullable<Comment['author']>, 'badges'>;
  replyTo: { id: string } | null;
};
type OfComment = Pick<Comment, 'id' | 'rootId'>;

export type TargetEvent =
  | ({ kind: 'comment.added' } & PushedComment)
  | ({ kind: 'comment.edited' } & OfComment & Pick<Comment, 'text' | 'editedAt'>)
  | ({ kind: 'comment.counts' } & OfComment & Pick<Comment, 'likeCount' | 'replyCount'>)
  | ({ kind: 'comment.removed'; isPlaceholder: boolean } & OfComment)
  | { kind: 'target.changed'; isClosed: boolean; pinnedId: string | null }
  | { kind: 'target.likes'; likeCount: number };

export type SessionEvent =
  | ({ kind: 'chat.message' | 'chat.reply'; isAnswering: boolean } & ChatMessage)
  | ({ kind: 'chat.status'; isAnswering: boolean } & Pick<Session, 'status' | 'agent' | 'handoff'>)
  | ({ kind: 'chat.read' } & Pick<Session, 'unreadFrom'>);

export type QueueEvent = { kind: 'chat.queue'; session: Session };

/** A later version may add kinds, so ignore those that you do not know. */
export type EventOf<Channel extends string> = Channel extends `target:${string}`
  ? TargetEvent
  : Channel extends `session:${string}`
    ? SessionEvent
    : Channel extends 'support:queue'
      ? QueueEvent
      : ChannelEvent & Record<string, unknown>;
