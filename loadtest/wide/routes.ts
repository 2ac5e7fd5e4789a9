// Every route, in an order in which each does real work. A route's name is its method and path, and any query.
import { textOf } from '../bench/workloads.ts';
import type { Operation, Visit } from './operation.ts';
import { staffToken } from './scene.ts';

interface Options {
  params?: (visit: Visit) => Record<string, string | undefined>;
  body?: (visit: Visit) => object;
  /** Under this name, the answer is kept for later routes. */
  makes?: string;
  ends?: string;
  isUntimed?: boolean;
}

function paramsOf({ scene, key, number, made }: Visit, name: string) {
  const [rootId, user] = [scene.rootIds[key], `user-${key}`];
  return {
    target: `target-${key}`,
    id: name.includes('/users/') ? user : rootId,
    userId: `banned-visitor-${number}`,
    user,
    root: rootId,
    session: scene.sessionIds[key],
    eventId: made.comment?.eventId,
    type: 'thread',
    key: rootId,
    name: 'comment-lists',
    word: `n${key}`,
    // Another length is another page, so that lists come from the database.
    limit: String(14 + (number % 13)),
  };
}

const routeAs =
  (caller: 'own' | 'visitor' | 'staff') =>
  (name: string, options: Options = {}): Operation => ({
    name,
    isUntimed: options.isUntimed,
    async run(visit) {
      const params: Record<string, string | undefined> = { ...paramsOf(visit, name), ...options.params?.(visit) };
      const request = name.replaceAll(/:(\w+)/g, (_, param) => params[param] as string);
      const call = { token: caller === 'staff' ? staffToken : visit[caller], body: options.body?.(visit) };
      const answer = await visit.scene.ask(request, call, options.ends);
      if (options.makes) visit.made[options.makes] = answer;
    },
  });
const [own, visitor, staff] = [routeAs('own'), routeAs('visitor'), routeAs('staff')];

const reads = (as: typeof own, paths: string) =>
  paths
    .trim()
    .split(/\s+/)
    .map((path) => as(`GET ${path}`));
const onAndOff = (as: typeof own, path: string, options?: Options) => [
  as(`PUT ${path}`, options),
  as(`DELETE ${path}`, options),
];

const text = ({ number }: Visit) => ({ text: textOf(number) });
const onComment = { params: ({ made }: Visit) => ({ id: made.comment?.id }) };
const onSession = { params: ({ made }: Visit) => ({ session: made.session?.id }) };
const toSample = (message: string) => (visit: Visit) => ({ type: 'sample', key: `visit-${visit.number}`, message });
const ofVisit = { body: ({ number }: Visit) => ({ key: `visit-${number}` }) };

const READS = [
  ...reads(
    own,
    `/healthz /readyz /openapi.json /v1/comment-settings /v1/guests /v1/console
    /v1/targets?id=:target /v1/targets/:target /v1/targets/:target/views /v1/targets/:target/favourite
    /v1/targets/:target/comments?limit=:limit /v1/targets/:target/comments?sort=new&limit=:limit
    /v1/targets/:target/comments?sort=old&limit=:limit /v1/targets/:target/liked?commentId=:root
    /v1/targets/:target/likers?limit=:limit /v1/targets/:target/likers?order=latest&limit=:limit
    /v1/comments/:id /v1/comments/:id/context /v1/comments/:id/replies?limit=:limit
    /v1/leaderboard?limit=:limit /v1/leaderboard?period=day&limit=:limit
    /v1/users/:id /v1/users/:id/followers?limit=:limit /v1/users/:id/following?limit=:limit
    /v1/users/:id/following/common /v1/users/:id/relationship
    /v1/me/blocks /v1/me/check-ins /v1/me/favourites /v1/me/suggestions?limit=:limit
    /v1/me/comments /v1/me/comments?target=:target /v1/me/comments?status=hidden
    /v1/me/notifications /v1/me/notifications/unread
    /v1/sessions /v1/sessions/:session /v1/sessions/:session/messages`,
  ),
  ...reads(
    staff,
    `/v1/support/queue /v1/support/queue?status=agent&agent=staff
    /v1/moderation/audit /v1/moderation/audit?by=staff /v1/moderation/audit?target=:target /v1/moderation/bans
    /v1/moderation/comments /v1/moderation/comments?q=:word /v1/moderation/comments?q=love /v1/moderation/comments?q=love+song
    /v1/moderation/comments?authorId=:user /v1/moderation/comments?target=:target /v1/moderation/comments?status=held
    /v1/moderation/comments/:id/reports /v1/moderation/queue /v1/moderation/queue?target=:target /v1/moderation/words
    /v1/moderation/stats/days /v1/moderation/stats/days?target=:target /v1/moderation/stats/targets
    /v1/admin/status /v1/admin/activity /v1/admin/switches /v1/admin/projections/:name /v1/admin/users/:id/data
    /v1/admin/actors/:type /v1/admin/actors/:type/:key /v1/admin/actors/:type/:key/entries
    /v1/admin/dead-letters /v1/admin/dead-letters?key=:key`,
  ),
];

const COMMENTS = [
  visitor('POST /v1/targets/:target/comments', {
    body: (visit) => ({ ...text(visit), parentId: visit.scene.rootIds[visit.key] }),
    makes: 'comment',
  }),
  visitor('GET /v1/events/:eventId'),
  staff('GET /v1/admin/events/:eventId'),
  visitor('PATCH /v1/comments/:id', { ...onComment, body: () => ({ text: 'On second thoughts, no.' }) }),
  visitor('POST /v1/comments/:id/reports'),
  ...onAndOff(visitor, '/v1/comments/:id/like'),
  ...onAndOff(own, '/v1/comments/:id/pin'),
  staff('POST /v1/moderation/comments/:id/reject', onComment),
  staff('POST /v1/moderation/comments/:id/approve', onComment),
  visitor('DELETE /v1/comments/:id', onComment),
  staff('POST /v1/moderation/removals', {
    body: ({ number }) => ({ authorId: `visitor-${number}` }),
    makes: 'removal',
  }),
  staff('GET /v1/moderation/removals/:id', { params: ({ made }) => ({ id: made.removal?.id }) }),
  staff('PATCH /v1/moderation/words', { body: ({ number }) => ({ add: { review: [`rude${number}`] } }) }),
  ...onAndOff(staff, '/v1/moderation/bans/:userId'),
  staff('PUT /v1/targets/:target', { body: () => ({ state: 'open' }) }),
  ...onAndOff(own, '/v1/targets/:target/closed'),
  staff('POST /v1/admin/targets/:target/warm', { body: () => ({ seconds: 1 }) }),
];

const PEOPLE = [
  ...onAndOff(visitor, '/v1/targets/:target/like'),
  visitor('POST /v1/targets/:target/views'),
  ...onAndOff(own, '/v1/targets/:target/favourite', { params: ({ number }) => ({ target: `new-${number}` }) }),
  ...onAndOff(visitor, '/v1/users/:id/follow'),
  ...onAndOff(own, '/v1/users/:id/block', { params: ({ number }) => ({ id: `visitor-${number}` }) }),
  staff('PUT /v1/users/:id', { body: ({ number }) => ({ name: `Name ${number}` }) }),
  own('POST /v1/me/check-ins'),
  own('POST /v1/me/notifications/read'),
  own('POST /v1/guests'),
  staff('POST /v1/console/visitor'),
];

const SUPPORT = [
  own('POST /v1/sessions/:session/messages', { body: text }),
  own('POST /v1/sessions', { makes: 'session' }),
  own('POST /v1/sessions/:session/handoff', onSession),
  staff('POST /v1/sessions/:session/claim', onSession),
  staff('POST /v1/sessions/:session/release', onSession),
  own('POST /v1/sessions/:session/close', onSession),
];

const ENGINE = [
  own('POST /v1/actors/:type/:key/:message', { params: toSample('add') }),
  own('POST /v1/actors/:type/:key/:message', { params: toSample('fail'), ends: 'failed', isUntimed: true }),
  staff('GET /v1/admin/dead-letters?key=:key', { params: toSample(''), makes: 'letters', isUntimed: true }),
  staff('GET /v1/admin/dead-letters/:id', { params: ({ made }) => ({ id: made.letters?.items[0]?.id }) }),
  staff('POST /v1/admin/dead-letters/redrive', ofVisit),
  staff('POST /v1/admin/dead-letters/discard', ofVisit),
  staff('PATCH /v1/admin/switches', { body: () => ({ views: 'auto' }) }),
];

const files = (paths: string[], tokenOf: (visit: Visit) => string = () => '') =>
  paths.map((path) => ({
    name: `GET ${path}`,
    async run(visit: Visit) {
      const token = tokenOf(visit);
      const response = await fetch(visit.scene.hubbub.first.url + path, {
        headers: token ? { authorization: `Bearer ${token}` } : {},
      });
      await response.arrayBuffer();
      if (!response.ok) throw new Error(`GET ${path}: ${response.status}`);
    },
  }));

export const ROUTES: Operation[] = [
  ...READS,
  ...files(['/console', '/console/main.js']),
  ...files(['/metrics'], () => staffToken),
  ...COMMENTS,
  ...PEOPLE,
  ...SUPPORT,
  ...ENGINE,
];
