import { defineFeature, defineProjection } from 'hubbub';
import { sources, standardFeatures } from 'hubbub/features';
import { startHubbub } from 'hubbub/testing';
import { afterAll, expect, test } from 'vitest';
import { eventually } from '../support/hubbub.ts';

const mirror = defineProjection({
  name: 'mirror',
  tables: 'create table mirror (source text, id text, value jsonb, primary key (source, id))',
  sources,
  apply(changes, out) {
    for (const [source, list] of Object.entries(changes)) {
      for (const { actorKey, key, after } of list) {
        if (after) out.upsert('mirror', { source, id: `${actorKey}/${key}` }, { value: after });
        else out.delete('mirror', { source, id: `${actorKey}/${key}` });
      }
    }
  },
});
const hubbub = await startHubbub({
  features: [...standardFeatures, defineFeature({ name: 'mirror', projections: [mirror] })],
  limits: false,
  sinks: [{ name: 'all', topic: 'all', kinds: ['*'] }],
  webhooks: [{ name: 'all', url: 'http://127.0.0.1/hook', secret: `whsec_${'a'.repeat(32)}`, kinds: ['*'] }],
});
afterAll(() => hubbub.close());
const { calls } = hubbub.stubWebhook('all', () => {});
const [moderator, service, admin] = ['moderator', 'service', 'admin'].map((role) => ({ id: role, roles: [role] }));

let heardCount = 0;
/** Makes the request, and gives the acts that the sink then got. */
async function act(as, line, body?) {
  const [method, path] = line.split(' ');
  const answer = await hubbub.request(method, `/v1${path}`, { as, body });
  expect(answer.outcome?.status, JSON.stringify(answer.body)).toBe('applied');
  const events = (await hubbub.sunk('all')).slice(heardCount);
  heardCount += events.length;
  return events.map(({ data }) => data).filter(({ kind }) => /^(comment|user)\.(?!status)|liked|favourited/.test(kind));
}
const mirrored = async (source) =>
  (await hubbub.sql('select value from mirror where source = $1', [source])).map(({ value }) => value);

test('each act is one event, which a repeat does not tell again, and projections see the same shapes', async () => {
  const [added] = await act('ann', 'POST /targets/v/comments', { text: 'first' });
  const { id } = added.comment;
  const comment = { id, target: 'v', rootId: id, parentId: null, status: 'visible', authorId: 'ann', text: 'first' };
  expect(added).toEqual({ kind: 'comment.added', comment: { ...comment, createdAt: hubbub.now, editedAt: null } });
  expect(await mirrored('comments')).toEqual([added.comment]);

  const onComment = { commentId: id, target: 'v', userId: 'bob' };
  const [onTarget, onAnn] = [
    { target: 'v', userId: 'bob' },
    { userId: 'ann', followerId: 'bob' },
  ];
  const tells = async (as, line, events, body?) => {
    expect(await act(as, line, body), line).toMatchObject(events);
    expect(await act(as, line, body), `${line} again`).toEqual([]);
  };
  await tells('ann', `PATCH /comments/${id}`, [{ kind: 'comment.edited', comment: { text: 'second' } }], {
    text: 'second',
  });
  await tells('bob', `PUT /comments/${id}/like`, [{ kind: 'comment.liked', ...onComment }]);
  await tells('bob', 'PUT /targets/v/like', [{ kind: 'target.liked', ...onTarget }]);
  await tells('bob', 'PUT /users/ann/follow', [{ kind: 'user.followed', ...onAnn }]);
  expect(await mirrored('commentLikes')).toEqual([{ commentId: id, userId: 'bob', likedAt: hubbub.now }]);
  expect(await mirrored('targetLikes')).toEqual([{ ...onTarget, likedAt: hubbub.now }]);
  expect(await mirrored('follows')).toEqual([{ ...onAnn, since: hubbub.now }]);

  await tells('bob', `DELETE /comments/${id}/like`, [{ kind: 'comment.unliked', ...onComment }]);
  await tells('bob', 'DELETE /targets/v/like', [{ kind: 'target.unliked', ...onTarget }]);
  await tells('bob', 'DELETE /users/ann/follow', [{ kind: 'user.unfollowed', ...onAnn }]);
  await tells('bob', 'PUT /targets/v/favourite', [{ kind: 'target.favourited', ...onTarget }]);
  await tells('bob', 'DELETE /targets/v/favourite', [{ kind: 'target.unfavourited', ...onTarget }]);
  await tells('bob', 'POST /me/check-ins', [{ kind: 'user.checkedIn', userId: 'bob', streak: 1 }]);
  await tells('bob', `POST /comments/${id}/reports`, [{ kind: 'comment.reported', ...onComment, reason: 'spam' }], {
    reason: 'spam',
  });
  await act('bob', 'PUT /users/ann/follow');
  await tells('ann', 'PUT /users/bob/block', [
    { kind: 'user.blocked', userId: 'bob', by: 'ann' },
    { kind: 'user.unfollowed', ...onAnn },
  ]);
  await tells('ann', 'DELETE /users/bob/block', [{ kind: 'user.unblocked', userId: 'bob', by: 'ann' }]);
  expect(await act(moderator, 'PUT /moderation/bans/eve')).toEqual([
    { kind: 'user.banned', userId: 'eve', until: null },
  ]);
  await tells(moderator, 'DELETE /moderation/bans/eve', [{ kind: 'user.unbanned', userId: 'eve' }]);
  await tells('ann', `DELETE /comments/${id}`, [
    { kind: 'comment.removed', comment: { id, status: 'deleted', text: null } },
  ]);
});

test('acts in one commit are not merged, and a rebuild repeats none', async () => {
  const writes = ['PUT', 'DELETE', 'PUT', 'DELETE'].map((method) => ({ method, path: '/v1/targets/quick/like' }));
  await hubbub.post('/v1/batch', { writes }, { as: 'bob' });
  const kinds = ['target.liked', 'target.unliked', 'target.liked', 'target.unliked'];
  expect((await hubbub.post('/v1/admin/projections/comment-lists/rebuild', {}, { as: admin })).status).toBe(200);
  expect((await hubbub.sunk('all')).slice(heardCount).map(({ type }) => type)).toEqual(kinds);
  heardCount += kinds.length;
});

test('held text leaves only once it is approved, and an erasure removes what waits and is told', async () => {
  await act(service, 'PUT /targets/strict', { approveAll: true });
  const [held] = await act('cat', 'POST /targets/strict/comments', { text: 'SECRET' });
  expect(held).toMatchObject({ kind: 'comment.held', comment: { status: 'held', text: null } });
  expect(JSON.stringify([await hubbub.sunk('all'), calls, await mirrored('comments')])).not.toContain('SECRET');
  const toIds = (ids) => [...new Set(ids)].sort();
  expect(toIds(calls.map(({ key }) => key))).toEqual(toIds((await hubbub.sunk('all')).map(({ id }) => id)));

  const [other] = await act('cat', 'POST /targets/open/comments', { text: 'Told already' });
  const reconnect = hubbub.cutOff('all');
  await act(moderator, `POST /moderation/comments/${held.comment.id}/approve`);
  expect(calls.some(({ input }) => input.includes('SECRET'))).toBe(true);
  await act('cat', `DELETE /comments/${other.comment.id}`);
  await hubbub.post('/v1/admin/users/cat/erase', {}, { as: admin });
  await eventually(async () =>
    expect(await hubbub.sql('select from hubbub.erasures where finished_at is null')).toEqual([]),
  );
  await reconnect();
  const events = (await hubbub.sunk('all')).slice(heardCount).map(({ data }) => data);
  expect(JSON.stringify(events)).not.toContain('SECRET');
  for (const { comment } of [held, other])
    expect(events).toContainEqual({ kind: 'comment.removed', comment: expect.objectContaining({ id: comment.id }) });
  expect(events.at(-1)).toEqual({ kind: 'user.erased', userId: 'cat' });
});
