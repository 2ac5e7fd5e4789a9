import { defineWrite, Problem, problem, type Route, Type } from '../../index.ts';
import { Nullable, Time, UserText } from '../common/index.ts';
import { threadOf } from './lookup.ts';
import type { CommentSettings } from './settings.ts';
import { COMMENT, CommentId, CommentParams } from './shape.ts';
import { readableTarget } from './targets/access.ts';
import { TargetParams } from './targets/routes.ts';
import { isClosed } from './targets/target.ts';
import { PLACES_PER_MS, timeOf } from './thread/stored.ts';
import { thread } from './thread/thread.ts';

let lastPlace = 0;

/** Orders the comments that this node accepts within one millisecond. */
function nextPlace(time: number): number {
  lastPlace = timeOf(lastPlace + 1) === time ? lastPlace + 1 : time * PLACES_PER_MS;
  return lastPlace;
}

function readGivenTime(createdAt: string, claims: Record<string, unknown>, now: number): number {
  const field = 'body.createdAt';
  // The token's own roles: a service that acts for a user has none as the caller.
  if (!Array.isArray(claims.roles) || !claims.roles.includes('service')) {
    throw problem('forbidden', `Only a service may set ${field}.`, { field });
  }
  const time = Date.parse(createdAt);
  if (time >= 0 && time <= now) return time;
  throw problem('invalid_request', `${field} must be between 1970 and now.`, { field });
}

const onComment = (method: 'PUT' | 'DELETE', path: string, message: 'like' | 'unlike' | 'delete', summary: string) =>
  defineWrite({
    method,
    path: `/v1/comments/:id${path}`,
    summary,
    allow: 'user',
    params: CommentParams,
    event: ({ node, params }) => thread.to(threadOf(node, params.id), message, params),
  });

export const writeRoutes = (settings: CommentSettings): Route[] => [
  defineWrite({
    method: 'POST',
    path: '/v1/targets/:target/comments',
    summary: 'Post a comment or a reply',
    allow: 'user',
    params: TargetParams,
    body: Type.Object({
      text: UserText(settings.maxCharacters),
      parentId: Type.Optional(Nullable(CommentId)),
      createdAt: Type.Optional(Time),
    }),
    async event(request) {
      const { node, params, body } = request;
      const { target } = params;
      const { text, createdAt } = body;
      const parentId = body.parentId ?? undefined;
      const rootId = parentId && threadOf(node, parentId);
      const now = node.clock();
      const place = nextPlace(createdAt ? readGivenTime(createdAt, request.claims, now) : now);
      if (isClosed(await readableTarget(request, target))) {
        throw new Problem(403, 'target_closed', 'This target is closed to new comments.');
      }
      const id = request.newId(COMMENT, rootId);
      return thread.to(rootId ?? id, 'post', { id, target, parentId, text, place, isBackdated: !!createdAt });
    },
  }),
  onComment('DELETE', '', 'delete', 'Delete a comment'),
  onComment('PUT', '/like', 'like', 'Like a comment'),
  onComment('DELETE', '/like', 'unlike', 'Take back a like'),
];
