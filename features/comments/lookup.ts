// Finding one comment from its id alone.

import { LRUCache } from 'lru-cache';
import { type NodeServices, problem, type RouteRequest, readSource, rootIdOf, type Sql } from '../../index.ts';
import type { Awaitable } from '../common/index.ts';
import type { SubjectReader } from '../notifications/index.ts';
import type { TargetRules } from '../targets/index.ts';
import { isStaff, loadTargetRules, mayRead, targetRules } from '../targets/index.ts';
import { COMMENT, type Content, contentOf, type Found, loadPresenter } from './shape.ts';
import type { Tally } from './thread/stored.ts';
import { thread } from './thread/thread.ts';

export const noSuchComment = () => problem('not_found', 'There is no such comment.');

/** The id's thread. A made-up id is refused without a read. */
export function threadOf(node: NodeServices, id: string): string {
  if (!node.ids.isValid(COMMENT, id)) throw noSuchComment();
  return rootIdOf(id);
}

// A thread never moves, and ids differ between installations, so nothing here can go stale.
const targetsOfThreads = new LRUCache<string, string>({
  maxSize: 16 * 2 ** 20,
  sizeCalculation: (target) => 100 + target.length,
});

export const rememberTarget = (rootId: string, target: string): void => void targetsOfThreads.set(rootId, target);

/** Undefined while the root has not been applied. */
export function targetOfThread(node: NodeServices, rootId: string): Awaitable<string | undefined> {
  return (
    targetsOfThreads.get(rootId) ??
    node.read(thread.state, rootId).then((state) => {
      if (state?.target) targetsOfThreads.set(rootId, state.target);
      return state?.target || undefined;
    })
  );
}

const toFound = (id: string, tally: Tally, content: Content, parent: Tally | undefined): Found => ({
  id,
  ...tally,
  ...content,
  replyTo: parent?.status === 'visible' ? content.replyTo : null,
});

// Only deleted replies, which never come back. Any other miss might be a comment that is about to be applied.
const deletedIds = new LRUCache<string, true>({ max: 10_000 });

/** From the thread's own state, so it never trails an outcome. */
export async function findReadable(request: RouteRequest, id: string): Promise<{ found: Found; rules: TargetRules }> {
  const { node, caller } = request;
  const rootId = threadOf(node, id);
  if (deletedIds.has(id)) throw noSuchComment();
  const [comment, tally] = await Promise.all([
    node.read(thread.collections.comments, rootId, id),
    node.read(thread.collections.tallies, rootId, id),
  ]);
  if (!comment || !tally) throw noSuchComment();
  if (comment.status === 'deleted' && id !== rootId) deletedIds.set(id, true);
  const rules = await targetRules(node, comment.target);
  const isInsider = comment.status !== 'deleted' && (comment.author.id === caller?.id || isStaff(caller));
  const isShown = comment.status === 'visible' || isInsider;
  if (!mayRead(comment.target, rules, request) || !(isShown || comment.isListed)) throw noSuchComment();
  const parent =
    comment.parentId === null ? undefined : await node.read(thread.collections.tallies, rootId, comment.parentId);
  return { found: toFound(id, tally, contentOf(comment, isShown), parent), rules };
}

export const entryKeys = (ids: readonly string[]) => ids.map((key) => ({ actorKey: rootIdOf(key), key }));

/** Comments with their text whatever their status, in a fixed number of queries. The caller decides who sees them. */
export async function loadWhole(sql: Sql, ids: readonly string[]) {
  const comments = await readSource(sql, thread.collections.comments, entryKeys(ids));
  const tallies = await readSource(sql, thread.collections.tallies, entryKeys(ids));
  const parentIds = ids.map((id, index) => comments[index]?.parentId ?? id);
  const parents = await readSource(sql, thread.collections.tallies, entryKeys(parentIds));
  const whole = ids.flatMap((id, index) => {
    const [stored, tally] = [comments[index], tallies[index]];
    return stored && tally ? [{ stored, found: toFound(id, tally, contentOf(stored, true), parents[index]) }] : [];
  });
  const found = whole.map((one) => one.found);
  const toComment = await loadPresenter(sql, found);
  const allRules = await loadTargetRules(
    sql,
    found.map(({ target }) => target),
  );
  return whole.map((one, index) => {
    const rules = allRules[index] as TargetRules;
    return { stored: one.stored, rules, comment: toComment(one.found, rules) };
  });
}

/** For notices: only what this reader may see now. */
export const readSubjects: SubjectReader = (reader, subjects) =>
  Promise.all(
    subjects.map(async ({ target, commentId }) => {
      const { node } = reader;
      if (!mayRead(target, await targetRules(node, target), reader)) return undefined;
      if (commentId === undefined) return {};
      const comment = await node.read(thread.collections.comments, rootIdOf(commentId), commentId);
      return comment?.status === 'visible' ? { text: comment.text } : undefined;
    }),
  );
