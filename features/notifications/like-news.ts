/** A like notice names this many people. */
export const NAMED_LIKERS = 3;
/** A list of unlikes that is this long may have lost some. */
export const GATHERED_UNLIKES = 20;

/** Who has liked and unliked since the inbox was last told, latest first. */
export interface LikeNews {
  likedBy: string[];
  unlikedBy: string[];
}

/** Merges one more like or unlike into the news, which stays small however many there are. */
export function gatherLike(news: LikeNews | undefined, userId: string, liked: boolean): LikeNews {
  const others = (ids: string[] = []) => ids.filter((id) => id !== userId);
  const [likedBy, unlikedBy] = [others(news?.likedBy), others(news?.unlikedBy)];
  (liked ? likedBy : unlikedBy).unshift(userId);
  return { likedBy: likedBy.slice(0, NAMED_LIKERS), unlikedBy: unlikedBy.slice(0, GATHERED_UNLIKES) };
}
