import { type ActorContext, collection, defineActor, type NodeServices, Type } from '../../../index.ts';
import { Marks, Nothing, sendReceipt, UserId } from '../../common/index.ts';
import { inbox } from '../../notifications/index.ts';

/** Each holds the time when it began. */
const collections = { followers: collection<number>(), blocked: collection<number>() };
type Context = Pick<ActorContext<{ followerCount: number }, typeof collections>, 'key' | 'state' | 'entries' | 'emit'>;

export function dropFollower({ state, entries }: Context, userId: string): void {
  if (!entries.followers.has(userId)) return;
  entries.followers.delete(userId);
  state.followerCount--;
}

function emitFollow(context: Context, kind: 'user.followed' | 'user.unfollowed', followerId: string): void {
  context.emit(`user:${context.key}`, { kind, userId: context.key, followerId }, followerId);
}

function endFollow(context: Context, followerId: string): void {
  if (context.entries.followers.has(followerId)) emitFollow(context, 'user.unfollowed', followerId);
  dropFollower(context, followerId);
}

function emitBlock(context: Context, kind: 'user.blocked' | 'user.unblocked', userId: string): void {
  context.emit(`user:${userId}`, { kind, userId, by: context.key }, userId);
}

const Other = Type.Object({ userId: UserId });

/** A follow goes to the one who is followed, so that the same actor decides on it and on a block. */
export const person = defineActor({
  name: 'person',
  state: () => ({ followerCount: 0 }),
  collections,
  messages: {
    follow: {
      schema: Nothing,
      handle(context) {
        const { followers, blocked } = context.entries;
        const by = context.caller.id;
        if (blocked.has(by)) context.reject('blocked', 'This user does not accept your follow.');
        if (followers.has(by)) return;
        followers.set(by, context.acceptedAt);
        context.state.followerCount++;
        emitFollow(context, 'user.followed', by);
        context.send(inbox, context.key, 'followed', { by });
      },
    },
    import: {
      schema: Marks,
      handle(context, { items }) {
        const { followers, blocked } = context.entries;
        for (const { ticket, userId, at } of items) {
          const [isBlocked, wasThere] = [blocked.has(userId), followers.has(userId)];
          sendReceipt(context, ticket, isBlocked ? { refusal: 'blocked' } : { wasThere });
          if (isBlocked || wasThere) continue;
          followers.set(userId, at);
          context.state.followerCount++;
        }
      },
    },
    dropFollower: { schema: Other, handle: (context, { userId }) => endFollow(context, userId) },
    block: {
      schema: Other,
      handle(context, { userId }): void {
        if (!context.entries.blocked.has(userId)) {
          context.entries.blocked.set(userId, context.acceptedAt);
          emitBlock(context, 'user.blocked', userId);
        }
        endFollow(context, userId);
        context.send(person, userId, 'dropFollower', { userId: context.key });
        context.send(inbox, context.key, 'mute', { userId, muted: true });
      },
    },
    unblock: {
      schema: Other,
      handle(context, { userId }) {
        if (context.entries.blocked.has(userId)) emitBlock(context, 'user.unblocked', userId);
        context.entries.blocked.delete(userId);
        context.send(inbox, context.key, 'mute', { userId, muted: false });
      },
    },
  },
});

/** Whether the first user has blocked the second. */
export async function hasBlocked(node: NodeServices, userId: string, otherId: string): Promise<boolean> {
  return (await node.read(person.collections.blocked, userId, otherId)) !== undefined;
}
