// Who may use each route and channel. A new one fails here until it has its row.
import { standardFeatures } from 'hubbub/features';
import { expect, test } from 'vitest';
import { assembleApp } from '../../dist/api/app.js';
import { CALLERS, CHAT_TEXT, SITE_CONFIG, TEXTS, useSite } from '../support/site.ts';

const site = useSite();

const STAFF = 'moderator service admin';
const MANAGERS = `owner ${STAFF}`;
const GRANTED = `${MANAGERS} author`;
const MEMBERS = `stranger agent ${GRANTED}`;
const USERS = `guest ${MEMBERS}`;
const ANYONE = `nobody ${USERS}`;
const BACKEND = 'service admin';

const onTarget = (open, restricted = GRANTED) => ({ open, restricted, deleted: '' });
const onComment = (open, held, restricted = GRANTED) => ({ ...onTarget(open, restricted), held });
const batch = { source: 's', run: 'r', records: [] };

/** Route, who gets in (by the kind of target or comment, if that matters) and a body. Rows run in this order. */
const ROUTES = [
  ['GET /healthz', ANYONE],
  ['GET /readyz', ANYONE],
  ['GET /openapi.json', ANYONE],
  ['GET /metrics', BACKEND],
  ['GET /', ANYONE],
  ['GET /console', ANYONE],
  ['GET /console/:screen', ANYONE],
  ['GET /console/main.js', ANYONE],
  ['GET /widgets/chat.js', ANYONE],
  ['GET /widgets/comments.js', ANYONE],
  ['GET /widgets/origin', ANYONE],
  // Without an upgrade. What a socket may do is in CHANNELS.
  ['GET /v1/ws', ''],
  ['GET /v1/console', USERS],
  ['POST /v1/console/visitor', 'agent moderator admin'],
  ['GET /v1/events/:eventId', 'author'],
  ['POST /v1/actors/:type/:key/:message', ''],
  // Each write in it is then refused or accepted like its own route.
  ['POST /v1/batch', USERS, { writes: [{ method: 'POST', path: '/v1/nothing' }] }],
  ['GET /v1/guests', ANYONE],
  ['POST /v1/guests', ANYONE],

  ['GET /v1/comment-settings', ANYONE],
  ['GET /v1/comments/search?q=secret', ANYONE],
  ['GET /v1/leaderboard', ANYONE],
  ['GET /v1/targets?id=open&id=restricted&id=deleted', ANYONE],
  ['GET /v1/targets/:target', onTarget(ANYONE)],
  ['GET /v1/targets/:target/comments', { ...onTarget(ANYONE), held: ANYONE }],
  ['GET /v1/targets/:target/likers', onTarget(ANYONE)],
  ['GET /v1/targets/:target/views', onTarget(ANYONE)],
  ['GET /v1/targets/:target/liked', onTarget(USERS)],
  ['GET /v1/targets/:target/favourite', USERS],
  ['PUT /v1/targets/:target', 'service', {}],
  ['POST /v1/targets/:target/comments', onTarget(USERS), { text: 'hello' }],
  ['POST /v1/targets/:target/views', onTarget(MEMBERS)],
  ['PUT /v1/targets/:target/like', onTarget(MEMBERS)],
  ['DELETE /v1/targets/:target/like', onTarget(MEMBERS)],
  ['PUT /v1/targets/:target/favourite', onTarget(MEMBERS)],
  ['DELETE /v1/targets/:target/favourite', MEMBERS],
  ['PUT /v1/targets/:target/closed', onTarget(MANAGERS, MANAGERS)],
  ['DELETE /v1/targets/:target/closed', onTarget(MANAGERS, MANAGERS)],

  ['GET /v1/comments/:id', onComment(ANYONE, `author ${STAFF}`)],
  ['GET /v1/comments/:id/context', onComment(ANYONE, `author ${STAFF}`)],
  // The page lists public replies only, and nothing of the root.
  ['GET /v1/comments/:id/replies', onComment(ANYONE, ANYONE)],
  ['PATCH /v1/comments/:id', onComment('author', 'author', 'author'), (kind) => ({ text: `${TEXTS[kind]}!` })],
  ['PUT /v1/comments/:id/like', onComment(USERS, 'author')],
  ['DELETE /v1/comments/:id/like', onComment(USERS, USERS)],
  ['PUT /v1/comments/:id/pin', onTarget(MANAGERS, MANAGERS)],
  ['DELETE /v1/comments/:id/pin', onComment(MANAGERS, STAFF, MANAGERS)],
  ['POST /v1/comments/:id/reports', onComment(MEMBERS, '')],

  ['GET /v1/me/ban', USERS],
  ['GET /v1/me/blocks', USERS],
  ['GET /v1/me/comments', USERS],
  ['GET /v1/me/favourites', USERS],
  ['GET /v1/me/suggestions', USERS],
  ['GET /v1/me/notifications', USERS],
  ['GET /v1/me/notifications/unread', USERS],
  ['POST /v1/me/notifications/read', MEMBERS],
  ['GET /v1/me/check-ins', USERS],
  ['POST /v1/me/check-ins', MEMBERS],
  ['GET /v1/users/:id', ANYONE],
  ['GET /v1/users/:id/followers', ANYONE],
  ['GET /v1/users/:id/following', ANYONE],
  ['GET /v1/users/:id/following/common', USERS],
  ['GET /v1/users/:id/relationship', USERS],
  ['PUT /v1/users/:id', 'service', { name: 'Pat' }],
  ['PUT /v1/users/:id/follow', MEMBERS],
  ['DELETE /v1/users/:id/follow', MEMBERS],
  ['PUT /v1/users/:id/block', MEMBERS],
  ['DELETE /v1/users/:id/block', MEMBERS],

  ['GET /v1/sessions', USERS],
  ['POST /v1/sessions', USERS],
  ['GET /v1/sessions/current', USERS],
  ['GET /v1/support/queue', 'agent'],
  ['GET /v1/support/misunderstood', 'agent admin'],
  ['GET /v1/support/misunderstood.csv', 'agent admin'],
  ['GET /v1/sessions/:session', 'agent author'],
  ['GET /v1/sessions/:session/messages', 'agent author'],
  ['POST /v1/sessions/:session/handoff', 'author'],
  ['POST /v1/sessions/:session/claim', 'agent'],
  ['POST /v1/sessions/:session/messages', 'agent author', { text: CHAT_TEXT }],
  ['POST /v1/sessions/:session/read', 'agent author', { sequence: 1 }],
  ['POST /v1/sessions/:session/release', 'agent author'],
  ['POST /v1/sessions/:session/close', 'agent author'],

  ['GET /v1/moderation/audit', STAFF],
  ['GET /v1/moderation/queue', STAFF],
  ['GET /v1/moderation/comments', STAFF],
  ['GET /v1/moderation/people?q=author', STAFF],
  ['GET /v1/moderation/comments/:id', { open: STAFF, held: STAFF, deleted: STAFF }],
  ['GET /v1/moderation/comments/:id/reports', STAFF],
  ['POST /v1/moderation/comments/:id/reject', { spare: STAFF }],
  ['POST /v1/moderation/comments/:id/approve', { spare: STAFF }],
  ['GET /v1/moderation/bans', STAFF],
  ['PUT /v1/moderation/bans/:userId', STAFF],
  ['DELETE /v1/moderation/bans/:userId', STAFF],
  ['POST /v1/moderation/removals', STAFF, { authorId: 'troll' }],
  ['GET /v1/moderation/removals/:id', STAFF],
  ['GET /v1/moderation/stats/days', STAFF],
  ['GET /v1/moderation/stats/targets', STAFF],
  ['GET /v1/moderation/words', STAFF],
  ['PATCH /v1/moderation/words', STAFF],

  ['GET /v1/admin/status', 'admin'],
  ['GET /v1/admin/activity', 'admin'],
  ['GET /v1/admin/export', 'admin'],
  ['GET /v1/admin/actors/:type', 'admin'],
  ['GET /v1/admin/actors/:type/:key', 'admin'],
  ['GET /v1/admin/actors/:type/:key/entries', 'admin'],
  ['GET /v1/admin/events/:eventId', 'admin'],
  ['GET /v1/admin/dead-letters', 'admin'],
  ['GET /v1/admin/dead-letters/count', 'admin'],
  ['GET /v1/admin/dead-letters/:id', 'admin'],
  ['POST /v1/admin/dead-letters/redrive', 'admin', { all: true }],
  ['POST /v1/admin/dead-letters/discard', 'admin', { all: true }],
  ['GET /v1/admin/projections/:name', 'admin'],
  ['POST /v1/admin/projections/:name/verify', 'admin'],
  ['POST /v1/admin/projections/:name/rebuild', 'admin'],
  ['GET /v1/admin/switches', 'admin'],
  ['PATCH /v1/admin/switches', 'admin'],
  ['POST /v1/admin/targets/:target/warm', 'admin', { seconds: 1 }],
  ['POST /v1/admin/imports/comments', BACKEND, batch],
  ['POST /v1/admin/imports/comment-likes', BACKEND, batch],
  ['POST /v1/admin/imports/target-likes', BACKEND, batch],
  ['POST /v1/admin/imports/follows', BACKEND, batch],
  ['GET /v1/admin/users/:id/data', BACKEND],
  ['GET /v1/admin/erasures/:id', BACKEND],

  // Authors may take back, and managers remove, even what they can no longer read.
  ['DELETE /v1/comments/:id', { open: GRANTED, held: GRANTED, restricted: GRANTED, deleted: GRANTED }],
  ['POST /v1/admin/users/:id/erase', BACKEND],
];

const SEARCHES = [['GET /v1/comments/search?q=secret&target=:target', { ...onTarget(ANYONE), held: ANYONE }]];

const CHANNELS = [
  ['target::target', onTarget(ANYONE)],
  ['user:author', 'author'],
  ['session::session', 'agent author'],
  ['support:queue', 'agent'],
  ['support:other', ''],
  // These have versions and no rule.
  ['target-rules:0', ''],
  ['leaderboard:all', ''],
  ['attachments:removed', ''],
  ['profiles:erased', ''],
];

/** Whatever the route, no answer to anyone else may hold the text. */
const READERS = {
  'SECRET-HELD': `author ${STAFF}`,
  'SECRET-RESTRICTED': GRANTED,
  'SECRET-DELETED': STAFF,
  [CHAT_TEXT]: 'author agent admin',
};

const casesOf = (rows) =>
  rows.flatMap(([name, who, body]) =>
    Object.entries(typeof who === 'string' ? { open: who } : who).map(([kind, allowed]) => ({
      name,
      kind,
      allowed,
      body,
    })),
  );
const sorted = (names: string) => names.split(' ').filter(Boolean).sort();

test('the tables have every route and every kind of channel', () => {
  expect(ROUTES.map(([route]) => route.split('?')[0]).sort()).toEqual(site.routes.toSorted());
  const kinds = [...assembleApp({ ...SITE_CONFIG, features: standardFeatures }).channels.keys()];
  expect(CHANNELS.map(([channel]) => channel.split(':')[0])).toEqual(expect.arrayContaining(kinds));
});

test('a node without the admin group serves nothing under /v1/admin', async () => {
  const { paths } = (await site.hubbub.get('/openapi.json')).body;
  for (const path of Object.keys(paths).filter((path) => path.startsWith('/v1/admin')))
    for (const { tags } of Object.values(paths[path])) expect(tags, path).toEqual(['admin']);
});

test.each(casesOf(CHANNELS))('the channel $name, $kind', async ({ name, kind, allowed }) => {
  const channel = name.replace(/::\w+/, (parameter) => `:${site.pathOf(parameter.slice(1), kind)}`);
  const admitted = [];
  for (const [caller, as] of Object.entries(CALLERS))
    if (await site.hubbub.maySubscribe(channel, { as })) admitted.push(caller);
  expect(admitted.sort()).toEqual(sorted(allowed));
});

test.each(casesOf([...SEARCHES, ...ROUTES]))('$name, $kind', async ({ name, kind, allowed, body }) => {
  const { hubbub } = site;
  const [method, pattern] = name.split(' ');
  const options = { body: typeof body === 'function' ? body(kind) : body, settle: false };
  const answers = [];
  for (const [caller, as] of Object.entries(CALLERS))
    answers.push({ caller, as, ...(await hubbub.request(method, site.pathOf(pattern, kind), { ...options, as })) });
  if (method !== 'GET') await hubbub.settle();

  const admitted = [];
  for (const { caller, as, status, headers, body } of answers) {
    const outcome = status === 202 ? (await hubbub.get(headers.location, { as })).body : undefined;
    const ending = outcome ? (outcome.error?.code ?? outcome.status) : status;
    // A session says that it is closed only to those whom it admits.
    if ([200, 302, 'applied', 'session_closed'].includes(ending)) admitted.push(caller);
    else expect([401, 403, 404, 'forbidden', 'not_found'], caller).toContain(ending);
    for (const [text, readers] of Object.entries(READERS))
      if (!sorted(readers).includes(caller)) expect(JSON.stringify([body, outcome]), caller).not.toContain(text);
    if (headers['cache-control']?.includes('public')) expect(sorted(allowed), 'a shared cache').toContain('nobody');
  }
  expect(admitted.sort()).toEqual(sorted(allowed));
});
