// Who may see a target. Other features ask here too.
import {
  type Caller,
  defineView,
  type NodeServices,
  problem,
  type RouteRequest,
  readSource,
  type Sql,
} from '../../index.ts';
import { type Awaitable, andThen } from '../common/index.ts';
import { OPEN_TARGET, rulesChannel, type TargetRules, targetActor } from './target.ts';

export type Reader = Pick<RouteRequest, 'caller' | 'claims'>;

export const STAFF = ['moderator', 'admin', 'service'] as const;
export const isStaff = (caller: Caller | undefined): boolean =>
  caller !== undefined && STAFF.some((role) => caller.roles.includes(role));

/** For a view's `load`. */
export async function loadTargetRules(sql: Sql, targets: readonly string[]): Promise<TargetRules[]> {
  const keys = targets.map((actorKey) => ({ actorKey }));
  return (await readSource(sql, targetActor.state, keys)).map((rules) => rules ?? OPEN_TARGET);
}

export const rulesView = defineView({
  name: 'target-rules',
  channel: rulesChannel,
  load: (sql, requests) =>
    loadTargetRules(
      sql,
      requests.map(({ key }) => key),
    ),
});

/** Cached, and without a promise once warm. */
export const targetRules = (node: NodeServices, target: string): Awaitable<TargetRules> =>
  andThen(node.views.get(rulesView, target), (page) => page.value);

export const isPublic = ({ state }: TargetRules): boolean => state === 'open' || state === 'closed';

/** Whether the token alone opens the target while it is restricted. */
export const isGranted = (target: string, { caller, claims }: Reader): boolean =>
  isStaff(caller) || (Array.isArray(claims.targets) && claims.targets.includes(target));

export const mayManage = (rules: TargetRules, caller: Caller | undefined): boolean =>
  isStaff(caller) || caller?.id === rules.ownerId;

export function checkMayManage(rules: TargetRules, caller: Caller): void {
  if (!mayManage(rules, caller)) throw problem('forbidden', "This is for the target's owner and for moderators.");
}

export function mayRead(target: string, rules: TargetRules, reader: Reader): boolean {
  if (rules.state !== 'restricted') return isPublic(rules);
  return reader.caller?.id === rules.ownerId || isGranted(target, reader);
}

export function checkMayRead(target: string, rules: TargetRules, reader: Reader): void {
  if (mayRead(target, rules, reader)) return;
  if (rules.state === 'deleted') throw problem('not_found', 'This target was deleted.');
  throw problem(reader.caller ? 'forbidden' : 'unauthenticated', 'This target needs a token that grants it.');
}

/** The target's rules, or a Problem if it is not for this reader. */
export function readableTarget(request: Reader & { node: NodeServices }, target: string): Awaitable<TargetRules> {
  return andThen(targetRules(request.node, target), (rules) => {
    checkMayRead(target, rules, request);
    return rules;
  });
}

/** For what is the same for every reader: a CDN may keep it for a second, unless the target is restricted. */
export function allowCaching({ setHeader }: Pick<RouteRequest, 'setHeader'>, rules: TargetRules): void {
  if (isPublic(rules)) setHeader('cache-control', 'public, max-age=0, s-maxage=1');
}
