import { type ActorContext, collection, defineActor, Key, Type } from '../../index.ts';
import { isoTime, TargetId, UserId } from '../common/index.ts';
import { GATHERED_UNLIKES, NAMED_LIKERS } from './like-news.ts';

export const INBOX_SIZE = 1000;
const REMEMBERED_LIKERS = 10;
export const NOTICE_KINDS = ['comment', 'reply', 'mention', 'like', 'follow'] as const;

/** Ids only. Names and text are looked up when it is read, so it never shows what has changed or gone. */
export interface Notice {
  kind: (typeof NOTICE_KINDS)[number];
  /** Latest first. Those who are muted are left out when it is shown. */
  by: string[];
  target?: string;
  commentId?: string;
  /** For likes: how many there are now. */
  count?: number;
  /** The latest likers, whether or not their likes stand, so that liking over and over rings once. */
  heardOf?: string[];
  createdAt: number;
}

/** Notices are numbered from 1. */
const state = () => ({ latest: 0, readUpTo: 0 });
const collections = {
  notices: collection<Notice>(),
  /** The number of the notice that each cause has. */
  causes: collection<number>(),
  muted: collection<true>(),
};
type Context = ActorContext<ReturnType<typeof state>, typeof collections>;

export function causeOf({ kind, by, target, commentId }: Omit<Notice, 'createdAt'>): string {
  if (kind === 'follow') return `follow/${by[0]}`;
  if (kind !== 'like') return `comment/${commentId}`;
  return commentId === undefined ? `targetLikes/${target}` : `commentLikes/${commentId}`;
}

const merge = (latest: string[], earlier: string[], most: number) =>
  [...new Set([...latest, ...earlier])].slice(0, most);
const isWelcome = ({ key, entries }: Context, userId: string) => userId !== key && !entries.muted.has(userId);

function announce(context: Context, kind: string, number: number, notice: Notice, restricted = false): void {
  const { by, target, commentId, count = 1, createdAt } = notice;
  const actorIds = by.filter((id) => isWelcome(context, id));
  // Nothing says that the socket's token grants the target, so it only learns that there is something to read.
  const details = !restricted && { kind: notice.kind, actorIds, count, target, commentId };
  context.publish(`user:${context.key}`, {
    kind,
    userId: context.key,
    notice: { id: String(number), ...details, createdAt: isoTime(createdAt) },
  });
}

function add(context: Context, draft: Omit<Notice, 'createdAt'>, restricted?: boolean): void {
  const { notices, causes } = context.entries;
  const number = ++context.state.latest;
  const oldest = number > INBOX_SIZE ? notices.get(String(number - INBOX_SIZE)) : undefined;
  if (oldest) {
    notices.delete(String(number - INBOX_SIZE));
    causes.delete(causeOf(oldest));
  }
  const notice = { ...draft, createdAt: context.acceptedAt };
  notices.set(String(number), notice);
  causes.set(causeOf(notice), number);
  announce(context, 'notification', number, notice, restricted);
}

function addOnce(context: Context, draft: Omit<Notice, 'createdAt'>, restricted?: boolean): void {
  const isNew = isWelcome(context, draft.by[0] as string) && !context.entries.causes.has(causeOf(draft));
  if (isNew) add(context, draft, restricted);
}

const CommentId = Key(256);
/** Set it unless everyone may read the target. */
const restricted = Type.Optional(Type.Boolean());

/** One for each user, keyed by their id. */
export const inbox = defineActor({
  name: 'inbox',
  state,
  collections,
  messages: {
    /** One comment gives a user one notice, of the kind that arrives first. */
    notify: {
      schema: Type.Object({
        kind: Type.Enum(['comment', 'reply', 'mention']),
        by: UserId,
        target: TargetId,
        commentId: CommentId,
        restricted,
      }),
      handle: (context, { kind, by, target, commentId, restricted }) =>
        addOnce(context, { kind, by: [by], target, commentId }, restricted),
    },
    followed: {
      schema: Type.Object({ by: UserId }),
      handle: (context, { by }) => addOnce(context, { kind: 'follow', by: [by] }),
    },
    /** On a comment, or else on the target. `count` is all its likes but the recipient's own. */
    likes: {
      schema: Type.Object({
        target: TargetId,
        commentId: Type.Optional(CommentId),
        count: Type.Integer({ minimum: 0 }),
        likedBy: Type.Array(UserId),
        unlikedBy: Type.Optional(Type.Array(UserId)),
        restricted,
      }),
      handle(context, { target, commentId, count, likedBy, unlikedBy = [], restricted }) {
        const { notices, causes } = context.entries;
        const subject = { kind: 'like' as const, by: [], target, commentId };
        const number = causes.get(causeOf(subject)) ?? 0;
        const old = number > 0 ? notices.get(String(number)) : undefined;
        const likers = likedBy.filter((id) => id !== context.key);
        const hasAllUnlikes = unlikedBy.length < GATHERED_UNLIKES;
        const stayers = old?.by.filter((id) => hasAllUnlikes && !unlikedBy.includes(id)) ?? [];
        const by = merge(likers, stayers, NAMED_LIKERS);
        const draft = { ...subject, by, count, heardOf: merge(likers, old?.heardOf ?? [], REMEMBERED_LIKERS) };
        const isNews = count > 0 && likers.some((id) => isWelcome(context, id) && !old?.heardOf?.includes(id));
        if (isNews && number <= context.state.readUpTo) {
          if (old) notices.delete(String(number));
          add(context, draft, restricted);
        } else if (old) {
          const notice = { ...draft, createdAt: old.createdAt };
          notices.set(String(number), notice);
          if (isNews) announce(context, 'notification.updated', number, notice, restricted);
        }
      },
    },
    mute: {
      schema: Type.Object({ userId: UserId, muted: Type.Boolean() }),
      handle: ({ entries }, { userId, muted }) =>
        muted ? entries.muted.set(userId, true) : entries.muted.delete(userId),
    },
    markRead: {
      schema: Type.Object({ upTo: Type.Optional(Type.Integer()) }),
      handle(context, { upTo = context.state.latest }) {
        const readUpTo = Math.min(upTo, context.state.latest);
        if (readUpTo <= context.state.readUpTo) return;
        context.state.readUpTo = readUpTo;
        context.publish(`user:${context.key}`, { kind: 'notification.read', upTo: String(readUpTo) });
      },
    },
  },
});
