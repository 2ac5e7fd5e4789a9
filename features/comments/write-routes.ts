import { defineWrite, problem, type Route, Type, type WriteRequest } from '../../index.ts';
import { isBlank, Nullable, Reason, Time, UserText } from '../common/index.ts';
import { charged, shed } from '../limits/index.ts';
import { checkMayManage, TargetParams, targetActor } from '../targets/index.ts';
import { extrasOf, GivenExtras } from './extras.ts';
import { findReadable, threadOf } from './lookup.ts';
import type { CommentSettings } from './settings.ts';
import { COMMENT, CommentId, CommentParams, CommentSchema } from './shape.ts';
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

function checkHasText(text: string | undefined): void {
  if (text !== undefined && !isBlank(text)) return;
  const detail = `body.text ${text === undefined ? 'is required' : 'must not be blank'}.`;
  throw problem('invalid_request', detail, { field: 'body.text' });
}

const Written = Type.Object(
  { id: Type.String(), status: CommentSchema.properties.status },
  { title: 'WrittenComment' },
);

const onComment = (path: string, summary: string) =>
  ({ path: `/v1/comments/:id${path}`, summary, allow: 'user', params: CommentParams }) as const;

function like({ node, params }: WriteRequest<{ id: string }>, message: 'like' | 'unlike') {
  shed(node, 'likes');
  return thread.to(threadOf(node, params.id), message, params);
}

async function pin(request: WriteRequest<{ id: string }>, message: 'pin' | 'unpin') {
  const { found, rules } = await findReadable(request, request.params.id);
  checkMayManage(rules, request.caller);
  if (message === 'pin' && (found.parentId !== null || found.status !== 'visible')) {
    throw problem('conflict', 'Only a visible root comment can be pinned.');
  }
  return targetActor.to(found.target, message, request.params);
}

export const writeRoutes = (settings: CommentSettings): Route[] => [
  defineWrite({
    method: 'POST',
    path: '/v1/targets/:target/comments',
    summary: 'Post a comment or a reply',
    result: Written,
    allow: 'user',
    params: TargetParams,
    body: Type.Object({
      text: Type.Optional(UserText(settings.maxCharacters, { mayBeBlank: true })),
      ...GivenExtras.properties,
      parentId: Type.Optional(Nullable(CommentId)),
      createdAt: Type.Optional(Time),
    }),
    event(request) {
      const { node, params, body } = request;
      const { target } = params;
      const { text = '', createdAt } = body;
      const extras = extrasOf(settings.extras.read(body));
      if (!extras) checkHasText(body.text);
      const parentId = body.parentId ?? undefined;
      const rootId = parentId && threadOf(node, parentId);
      const now = node.clock();
      const place = nextPlace(createdAt ? readGivenTime(createdAt, request.claims, now) : now);
      const id = request.newId(COMMENT, rootId);
      const payload = { id, target, parentId, text, ...extras, place, isBackdated: !!createdAt };
      return charged('comments', thread.to(rootId ?? id, 'post', payload));
    },
  }),
  defineWrite({
    ...onComment('', 'Edit your comment'),
    result: Written,
    method: 'PATCH',
    body: Type.Object({ text: UserText(settings.maxCharacters, { mayBeBlank: true }), ...GivenExtras.properties }),
    event({ node, params: { id }, body }) {
      const extras = settings.extras.read(body);
      // Otherwise only the thread knows whether the comment has something besides text.
      if (!settings.extras.areOn) checkHasText(body.text);
      return thread.to(threadOf(node, id), 'edit', { id, text: body.text, ...extras, windowMs: settings.editWindowMs });
    },
  }),
  defineWrite({
    ...onComment('', "Delete your comment, or remove someone else's from your target"),
    method: 'DELETE',
    event: ({ node, params }) => thread.to(threadOf(node, params.id), 'delete', params),
  }),
  defineWrite({
    ...onComment('/like', 'Like a comment'),
    method: 'PUT',
    event: (request) => like(request, 'like'),
  }),
  defineWrite({
    ...onComment('/like', 'Take back a like'),
    method: 'DELETE',
    event: (request) => like(request, 'unlike'),
  }),
  defineWrite({
    ...onComment('/pin', 'Pin a comment to the top of your target, in place of any other'),
    method: 'PUT',
    event: (request) => pin(request, 'pin'),
  }),
  defineWrite({ ...onComment('/pin', 'Unpin a comment'), method: 'DELETE', event: (request) => pin(request, 'unpin') }),
  defineWrite({
    ...onComment('/reports', 'Report a comment to the moderators'),
    method: 'POST',
    body: Type.Object({ reason: Type.Optional(Reason) }),
    result: Type.Object({ isRepeat: Type.Boolean() }, { title: 'RepeatedReport' }),
    event: ({ node, params: { id }, body }) => thread.to(threadOf(node, id), 'report', { id, ...body }),
  }),
];
