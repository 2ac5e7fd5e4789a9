import { type ActorContext, collection, defineActor, Type } from '../../../index.ts';
import { Marks, Nothing, sendReceipt, UserId } from '../../common/index.ts';
import { gatherLike, inbox, type LikeNews } from '../../notifications/index.ts';

const HOUR_MS = 3_600_000;
/** From the start of its hour, so a like counts as recent for between 24 and 25 hours. */
const RECENT_FOR_MS = 25 * HOUR_MS;
const TELL_OWNER_EVERY_MS = 500;

interface Owner {
  id: string;
  restricted: boolean;
}

export interface Likes {
  count: number;
  /** Numbers the likes, for the lists of likers. */
  sequence: number;
  /** The recent likes by hour since 1970, oldest first. */
  hours: [hour: number, count: number][];
  toldOwnerAt?: number;
  /** Whose notice an erasure must correct. */
  toldOwnerId?: string;
  /** What the owner has yet to be told. A timer is set while there is any. */
  untold?: { owner: Owner; news: LikeNews };
}

export type Like = [sequence: number, likedAt: number];

const collections = { likers: collection<Like>() };
type Context = ActorContext<Likes, typeof collections, { age: typeof Nothing; tellOwner: typeof Nothing }>;

const hourOf = (time: number) => Math.floor(time / HOUR_MS);

function scheduleAging(context: Context): void {
  const [oldest] = context.state.hours;
  if (oldest) context.setTimer('age', oldest[0] * HOUR_MS + RECENT_FOR_MS, 'age', {});
}

function addLike(context: Context, userId: string, likedAt: number): void {
  const { state } = context;
  const hour = hourOf(likedAt);
  context.entries.likers.set(userId, [++state.sequence, likedAt]);
  state.count++;
  const bucket = state.hours.findLast(([known]) => known === hour);
  if (bucket) bucket[1]++;
  else if (hour * HOUR_MS + RECENT_FOR_MS > context.now) {
    state.hours = [...state.hours, [hour, 1] as [number, number]].sort(([a], [b]) => a - b);
    scheduleAging(context);
  }
}

/** Each keeps its own time, so only those of the last day count as recent. */
function importLikes(context: Context, { items }: Marks): void {
  for (const { ticket, userId, at } of items) {
    const wasThere = context.entries.likers.has(userId);
    sendReceipt(context, ticket, { wasThere });
    if (!wasThere) addLike(context, userId, Math.min(at, context.now));
  }
}

export function removeLike({ state, entries }: Context, userId: string, [, likedAt]: Like): void {
  entries.likers.delete(userId);
  state.count--;
  const bucket = state.hours.find(([hour]) => hour === hourOf(likedAt));
  if (bucket && bucket[1] > 0) bucket[1]--;
}

function tellOwner(context: Context): void {
  const { state, key: target } = context;
  if (!state.untold) return;
  const { owner, news } = state.untold;
  const count = state.count - Number(context.entries.likers.has(owner.id));
  context.send(inbox, owner.id, 'likes', { target, count, ...news, restricted: owner.restricted });
  state.untold = undefined;
  state.toldOwnerAt = context.now;
  state.toldOwnerId = owner.id;
}

/** A lone like is told at once, and a storm twice a second. */
function gatherForOwner(context: Context, owner: Owner, userId: string, liked: boolean): void {
  const { state } = context;
  const isGathering = state.untold !== undefined;
  state.untold = { owner, news: gatherLike(state.untold?.news, userId, liked) };
  if (isGathering) return;
  const { toldOwnerAt = 0 } = state;
  if (Math.abs(context.now - toldOwnerAt) >= TELL_OWNER_EVERY_MS) tellOwner(context);
  else context.setTimer('tellOwner', toldOwnerAt + TELL_OWNER_EVERY_MS, 'tellOwner', {});
}

/** One for each target. A like writes the state and one entry. */
export const targetLikes = defineActor({
  name: 'targetLikes',
  state: (): Likes => ({ count: 0, sequence: 0, hours: [] }),
  collections,
  messages: {
    set: {
      schema: Type.Object({
        liked: Type.Boolean(),
        owner: Type.Optional(Type.Object({ id: UserId, restricted: Type.Boolean() })),
      }),
      handle(context, { liked, owner }) {
        const userId = context.caller.id;
        const like = context.entries.likers.get(userId);
        if (liked === (like !== undefined)) return;
        if (like) removeLike(context, userId, like);
        else addLike(context, userId, context.acceptedAt);
        const target = context.key;
        context.emit(`target:${target}`, { kind: liked ? 'target.liked' : 'target.unliked', target, userId });
        if (owner && owner.id !== userId) gatherForOwner(context, owner, userId, liked);
      },
    },
    import: { schema: Marks, handle: (context, given) => importLikes(context, given) },
    tellOwner: { schema: Nothing, handle: tellOwner },
    age: {
      schema: Nothing,
      handle(context) {
        const { state, now } = context;
        state.hours = state.hours.filter(([hour]) => hour * HOUR_MS + RECENT_FOR_MS > now);
        scheduleAging(context);
      },
    },
  },
});
