import { type Addressed, defineRoute, defineWrite, type NodeServices, problem, Type } from '../../../index.ts';
import { isoTime, ListOf, listQuery, Time, UserId } from '../../common/index.ts';
import { shed } from '../../limits/index.ts';
import { loadProfile, ProfileSchema } from '../../profiles/index.ts';
import { latestFirst } from '../latest-first.ts';
import { withProfiles } from '../with-profiles.ts';
import { hasBlocked, person } from './actor.ts';

const params = Type.Object({ id: UserId });
const query = Type.Object(listQuery);
const People = ListOf(Type.Object({ ...ProfileSchema.properties, since: Time }, { title: 'RelatedUser' }));

function towards(method: 'PUT' | 'DELETE', act: string, summary: string, to: (id: string, me: string) => Addressed) {
  return defineWrite({
    method,
    path: `/v1/users/:id/${act}`,
    summary,
    allow: 'user',
    params,
    event({ params: { id }, caller }) {
      if (id !== caller.id) return to(id, caller.id);
      throw problem('invalid_request', `path.id must be someone else: you cannot ${act} yourself.`, {
        field: 'path.id',
      });
    },
  });
}

function peopleList(...source: Parameters<typeof latestFirst>) {
  const list = latestFirst(...source);
  return async (node: NodeServices, userId: string, page: { limit: number; cursor?: string }) => {
    if (page.cursor !== undefined) shed(node, 'deepPages');
    return withProfiles(node.db, await list(node.db, userId, page), ({ since }) => ({ since: isoTime(since) }));
  };
}

const publicList = (name: string, summary: string, list: ReturnType<typeof peopleList>) =>
  defineRoute({
    path: `/v1/users/:id/${name}`,
    summary,
    allow: 'anyone',
    params,
    query,
    response: People,
    handle: (request) => list(request.node, request.params.id, request.query),
  });

const listBlocked = peopleList('blocks', 'blocker', 'blocked');

export const peopleRoutes = [
  towards('PUT', 'follow', 'Follow a user', (id) => person.to(id, 'follow', {})),
  towards('DELETE', 'follow', 'Unfollow a user', (id, me) => person.to(id, 'dropFollower', { userId: me })),
  towards('PUT', 'block', 'Block a user, and end follows both ways', (id, me) =>
    person.to(me, 'block', { userId: id }),
  ),
  towards('DELETE', 'block', 'Unblock a user', (id, me) => person.to(me, 'unblock', { userId: id })),
  publicList('followers', "List a user's followers, latest first", peopleList('follows', 'followed', 'follower')),
  publicList('following', 'List whom a user follows, latest first', peopleList('follows', 'follower', 'followed')),
  defineRoute({
    path: '/v1/me/blocks',
    summary: 'List whom the caller has blocked, latest first',
    allow: 'user',
    query,
    response: People,
    handle: (request) => listBlocked(request.node, request.caller.id, request.query),
  }),
  defineRoute({
    path: '/v1/users/:id',
    summary: "Read a user's profile and counts; zeros if unknown",
    allow: 'anyone',
    params,
    response: Type.Object({
      ...ProfileSchema.properties,
      followerCount: Type.Integer(),
      followingCount: Type.Integer(),
    }),
    async handle({ node, params: { id } }) {
      const [profile, state, [following]] = await Promise.all([
        loadProfile(node, id),
        node.read(person.state, id),
        node.db.query<{ count: number }>('select count from following_counts where user_id = $1', [id]),
      ]);
      return { ...profile, followerCount: state?.followerCount ?? 0, followingCount: following?.count ?? 0 };
    },
  }),
  defineRoute({
    path: '/v1/users/:id/relationship',
    summary: 'Read how the caller stands to a user',
    allow: 'user',
    params,
    response: Type.Object({ following: Type.Boolean(), followedBy: Type.Boolean(), blocking: Type.Boolean() }),
    async handle({ node, params: { id }, caller }) {
      const [following, followedBy, blocking] = await Promise.all([
        node.read(person.collections.followers, id, caller.id),
        node.read(person.collections.followers, caller.id, id),
        hasBlocked(node, caller.id, id),
      ]);
      return { following: following !== undefined, followedBy: followedBy !== undefined, blocking };
    },
  }),
];
