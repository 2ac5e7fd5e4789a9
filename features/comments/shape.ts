// A comment as the API gives it.

import { rootIdOf, type Sql, type Static, Type } from '../../index.ts';
import { isoTime, Nullable, Time } from '../common/index.ts';
import { loadProfiles, ProfileSchema } from '../profiles/index.ts';
import type { TargetRules } from '../targets/index.ts';
import { Extras, extrasOf } from './extras.ts';
import { type Person, STATUSES, type Status, type StoredComment, type Tally, timeOf } from './thread/stored.ts';

export const COMMENT = 'comment';
export const CommentId = Type.String({ minLength: 1, maxLength: 64 });
export const CommentParams = Type.Object({ id: CommentId });

export const CommentSchema = Type.Object(
  {
    id: Type.String(),
    target: Type.String(),
    rootId: Type.String(),
    parentId: Nullable(Type.String()),
    author: Nullable(ProfileSchema),
    /** Null unless the parent is visible. */
    replyTo: Nullable(ProfileSchema),
    text: Nullable(Type.String()),
    ...Extras.properties,
    status: Type.Enum(STATUSES),
    likeCount: Type.Integer(),
    replyCount: Type.Integer(),
    createdAt: Time,
    editedAt: Nullable(Time),
    isPinned: Type.Boolean(),
    isByOwner: Type.Boolean(),
  },
  { title: 'Comment' },
);
export type Comment = Static<typeof CommentSchema>;

/** The part of a comment that a reader gets. A placeholder has no text or author. */
export interface Content extends Extras {
  parentId: string | null;
  author: Person | null;
  replyTo: Person | null;
  text: string | null;
  status: Status;
  editedAt: number | null;
}

export type Found = Content & Pick<Tally, 'target' | 'place' | 'likes' | 'replies'> & { id: string };

export function contentOf(comment: StoredComment, isShown = comment.status === 'visible'): Content {
  const { parentId, author, replyTo, text, status, editedAt } = comment;
  return isShown
    ? { parentId, author, replyTo, text, status, editedAt, ...extrasOf(comment) }
    : { parentId, author: null, replyTo: null, text: null, status, editedAt: null };
}

export function plainComment(found: Found) {
  const { id, target, parentId, author, replyTo, text, status, editedAt } = found;
  return {
    id,
    target,
    rootId: rootIdOf(id),
    parentId,
    author,
    replyTo,
    text,
    ...extrasOf(found),
    status,
    likeCount: found.likes,
    replyCount: found.replies,
    createdAt: isoTime(timeOf(found.place)),
    editedAt: editedAt === null ? null : isoTime(editedAt),
  };
}

export const namedIn = (comments: readonly Found[]): Set<string> =>
  new Set(comments.flatMap(({ author, replyTo }) => [author, replyTo].flatMap((one) => one?.id ?? [])));

/** Looks up everyone whom these comments name, in one query. */
export async function loadPresenter(sql: Sql, comments: readonly Found[]) {
  const profileOf = await loadProfiles(sql, namedIn(comments));
  const present = (person: Person | null) => person && profileOf(person.id, person);

  return (found: Found, { ownerId, pinnedId }: TargetRules): Comment => ({
    ...plainComment(found),
    author: present(found.author),
    replyTo: present(found.replyTo),
    isPinned: found.id === pinnedId && found.status === 'visible',
    isByOwner: found.author?.id === ownerId,
  });
}
