import { type NodeServices, readSource, type Sql } from '../../../index.ts';
import { targetLikes } from './actor.ts';

/** In one query. The channel `target:{target}` rises after each change. */
export async function likeCounts(sql: Sql, targets: readonly string[]): Promise<number[]> {
  const keys = targets.map((actorKey) => ({ actorKey }));
  return (await readSource(sql, targetLikes.state, keys)).map((likes) => likes?.count ?? 0);
}

export async function hasLikedTarget(node: NodeServices, target: string, userId: string): Promise<boolean> {
  return (await node.read(targetLikes.collections.likers, target, userId)) !== undefined;
}
