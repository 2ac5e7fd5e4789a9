// What a thread keeps. A change to these shapes needs a new version of the actor, with an upgrade.

import { type ActorContext, collection, rootIdOf } from '../../../index.ts';
import type { AuditRecord } from '../../common/index.ts';
import type { LikeNews } from '../../notifications/index.ts';
import type { Extras } from '../extras.ts';

export const STATUSES = ['visible', 'held', 'hidden', 'deleted'] as const;
export type Status = (typeof STATUSES)[number];

/** A moderator must lift these. */
export const REVIEW_HOLDS = ['words', 'approval', 'picture', 'flagged', 'unchecked'] as const;
/** These end by themselves: the outside check answers, the target's rate allows, the skipped checks are made. */
export const PASSING_HOLDS = ['checking', 'rate', 'target'] as const;
export const HOLDS = [...REVIEW_HOLDS, ...PASSING_HOLDS] as const;
export type Hold = (typeof HOLDS)[number];

/** As the token named them at the time. It is shown only until they have a profile. */
export interface Person {
  id: string;
  name: string | null;
  picture: string | null;
}

/** A deleted comment stays, without its text, so that its id is never created again. */
export interface StoredComment extends Extras {
  target: string;
  parentId: string | null;
  author: Person;
  replyTo: Person | null;
  text: string;
  status: Status;
  holds: Hold[];
  /** Its time in milliseconds × 1000, plus its turn within that millisecond. */
  place: number;
  editedAt: number | null;
  editCount: number;
  /** Visible, or a root that stays as a placeholder for its replies. */
  isListed: boolean;
  /** How often text that the public could see was taken back or replaced. */
  withdrawals: number;
  /** Since a moderator last decided. */
  reportCount: number;
  decisionCount?: number;
  /** Its notices go out once, when it is first visible. */
  isAnnounced: boolean;
  /** Checksums of the ids that it has mentioned, from the first edit that mentions anyone. */
  mentioned?: number[];
  /** Its parent was not visible when it last became visible itself. */
  isOrphan?: boolean;
}

/** All that a like reads and changes, apart from the liker's own entry. */
export interface Tally {
  target: string;
  place: number;
  status: Status;
  isListed: boolean;
  likes: number;
  /** A root's visible replies. */
  replies: number;
  /** What the author has yet to be told of its likes. A timer is set while this is here. */
  news?: LikeNews & { restricted: boolean };
}

export interface Report {
  target: string;
  commentId: string;
  userId: string;
  reason: string;
  at: number;
  /** The comment's at the time. It is in `reportCount` while the two are equal. */
  decisionCount?: number;
  editCount?: number;
}

export interface ThreadState {
  /** Empty until the root is posted. */
  target: string;
  lastPlace: number;
}

export const threadCollections = {
  comments: collection<StoredComment>(),
  tallies: collection<Tally>(),
  /** When each like was given, by `userKey`. */
  likes: collection<number>(),
  reports: collection<Report>(),
  audit: collection<AuditRecord>(),
};

export type ThreadContext = ActorContext<ThreadState, typeof threadCollections>;

/** What the ingress knew when it accepted the event. */
export interface Stamps {
  holds?: Hold[];
  /** With the hold `rate`. */
  releaseAt?: number;
  /** With the hold `target`: whether the token would open the target if it turns out to be restricted. */
  isGranted?: boolean;
  /** With the hold `target`. */
  isStaff?: boolean;
  isOwnerless?: boolean;
  isRestricted?: boolean;
  /** The caller owns the target, or is staff. */
  mayManage?: boolean;
}

export const stampsOf = (holder: { rules: object }): Stamps => holder.rules;

export function addHold(event: { rules: object }, hold: Hold): Stamps {
  const stamps = stampsOf(event);
  stamps.holds = [...(stamps.holds ?? []), hold];
  return stamps;
}

export const PLACES_PER_MS = 1000;
export const timeOf = (place: number): number => Math.floor(place / PLACES_PER_MS);

/** The thread's key already holds the root's id, so this leaves it out. */
export const userKey = (commentId: string, userId: string): string =>
  `${commentId.slice(rootIdOf(commentId).length)}/${userId}`;

/** Undoes `userKey`. */
export function likeOf(rootId: string, key: string) {
  const slash = key.indexOf('/');
  return { commentId: rootId + key.slice(0, slash), userId: key.slice(slash + 1) };
}

export const needsReview = ({ holds, reportCount }: StoredComment): boolean =>
  reportCount > 0 || REVIEW_HOLDS.some((hold) => holds.includes(hold));
