import { type Caller, type ChannelRule, type NodeServices, problem } from '../../../index.ts';
import { isAgent } from './actor.ts';

/** A session's id is bound to its owner, so it can be checked without a read, even before the session is stored. */
export const sessionKind = (ownerId: string): string => `session/${ownerId}`;

export const isOwner = (node: NodeServices, caller: Caller | undefined, session: string): boolean =>
  caller !== undefined && node.ids.isValid(sessionKind(caller.id), session);

export const noSuchSession = () => problem('not_found', 'There is no such session.');

export function admittedSession(request: { node: NodeServices; caller: Caller; params: { session: string } }): string {
  const { node, caller, params } = request;
  if (isOwner(node, caller, params.session) || isAgent(caller)) return params.session;
  throw noSuchSession();
}

export const QUEUE_CHANNEL = 'support:queue';

export const channelRules: ChannelRule[] = [
  { kind: 'session', allow: ({ node, caller, key }) => isOwner(node, caller, key) || isAgent(caller) },
  { kind: 'support', allow: ({ caller, key }) => key === 'queue' && isAgent(caller) },
];
