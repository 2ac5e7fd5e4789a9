import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { commentsApi, moderator, service, targetPath } from '../support/comments-api.ts';
import { eventually, tokenFor, unique, useHubbub } from '../support/hubbub.ts';
import {
  disqus,
  item,
  jsonLines,
  post,
  thread,
  useImporter,
  WHEN,
  wordpress,
  wpComment,
} from '../support/import-files.ts';
import { SECRET } from '../support/node.ts';

const hubbub = useHubbub({ config: { moderation: { block: ['turnip'] }, limits: { target: { perHour: 50 } } } });
const api = commentsApi(hubbub);
const { run, report } = useImporter(() => ({ HUBBUB_URL: hubbub.first.url, HUBBUB_SECRET: SECRET }));
const newSite = () => `https://${unique('site')}.example`;

/** Every comment under the target, whatever its status, oldest first. */
const stored = (target, count) =>
  eventually(async () => {
    const path = `/v1/moderation/comments?limit=100&target=${encodeURIComponent(target)}`;
    const items = await api.walk(path, undefined, { token: moderator });
    expect(items).toHaveLength(count);
    return items.reverse();
  });
const textsAndStatuses = (items) => items.map(({ text, status }) => [text, status]);

test('Disqus: links become targets, HTML becomes text, and only live posts are public', async () => {
  const site = newSite();
  const [page, gone] = [`${site}/notes/茶`, `${site}/gone`];
  const html = '<p>A <b>turnip</b> &amp; <a href="https://a.example/x">a link</a></p><p>1 &lt; 2<br>好𠮷</p>';
  const author = { name: 'Ada', username: 'ann', email: 'ada@mail.example' };
  const file = disqus(
    post(12, 1, 'answer', { parent: '11', author: { name: 'cy@mail.example' } }),
    post(11, 1, html, { author, ipAddress: '203.0.113.9', createdAt: '2015-03-04T06:06:07+01:00' }),
    post(13, 1, 'taken back', { isDeleted: true }),
    post(14, 1, 'buy now', { isSpam: true }),
    post(15, 2, 'on a deleted page'),
    post(16, 99, 'nowhere'),
    thread(1, { link: `${site}/notes/%E8%8C%B6?utm_source=feed#top` }),
    thread(2, { link: gone, isDeleted: true }),
  );
  expect(await report(gzipSync(file))).toMatchObject({
    comments: { read: 6, imported: 5, alreadyThere: 0, leftOut: 1 },
    statuses: { visible: 2, hidden: 2, deleted: 1 },
    leftOut: [{ reason: 'its page is not in the file', lines: [8] }],
  });

  await api.counted(page, 2);
  const [root, ...others] = (await api.list(page)).items;
  expect(others).toEqual([]);
  expect(root).toMatchObject({
    text: 'A turnip & a link (https://a.example/x)\n\n1 < 2\n好𠮷',
    createdAt: WHEN,
    author: { name: 'Ada', id: expect.stringMatching(/^imported:/) },
    replies: [{ text: 'answer', parentId: root.id, author: { name: 'cy' }, replyTo: { name: 'Ada' } }],
  });
  expect(JSON.stringify(await stored(page, 4))).not.toMatch(/mail\.example|203\.0|taken back/);
  expect(textsAndStatuses(await stored(gone, 1))).toEqual([['on a deleted page', 'hidden']]);
  const outcome = await hubbub.first.settle('DELETE', `/v1/comments/${root.id}`, { as: 'ann' });
  expect(outcome.error.code).toBe('forbidden');
});

test('two threads that share a link are merged, or kept apart by their ids', async () => {
  const fileOf = (link, id) =>
    disqus(thread(1, { link, id }), thread(2, { link }), post(`${id}-1`, 1, 'one'), post(`${id}-2`, 2, 'two'));
  const [merged, apart, id] = [`${newSite()}/a`, `${newSite()}/a`, unique()];
  await Promise.all([report(fileOf(merged, unique())), report(fileOf(apart, id), '--target', 'id')]);
  await api.counted(merged, 2);
  expect(textsAndStatuses(await stored(id, 1))).toEqual([['one', 'visible']]);
  expect(textsAndStatuses(await stored(apart, 1))).toEqual([['two', 'visible']]);
});

test('WordPress: any order, orphans, shared ids, statuses and private posts', async () => {
  const site = newSite();
  const zone = { post_date: '2015-01-01 08:00:00', post_date_gmt: '2015-01-01 00:00:00' };
  const file = wordpress(
    site,
    item(
      `${site}/a/`,
      { post_id: 1, ...zone },
      wpComment(2, 'child', { parent: 1 }),
      wpComment(1, 'first\nsecond\n\nthird'),
      wpComment(3, 'orphan', { parent: 77 }),
      wpComment(4, 'waits', { approved: 0, date_gmt: '0000-00-00 00:00:00', date: '2015-03-04 13:06:07' }),
      wpComment(5, 'ping', { type: 'pingback' }),
    ),
    item(`${site}/b/`, { post_id: 2 }, wpComment(1, 'same id')),
    item(`${site}/c/`, { post_id: 3, post_password: 'x' }, wpComment(9, 'private')),
  );
  const summary = await report(file);
  expect(summary.comments).toEqual({ read: 7, imported: 6, alreadyThere: 0, leftOut: 1 });
  expect(summary.warnings).toContainEqual({
    reason: expect.stringContaining('parent is missing'),
    count: 1,
    lines: [9],
  });
  await api.counted(`${site}/a/`, 3);
  await api.counted(`${site}/b/`, 1);
  expect((await api.list(`${site}/a/`, 'sort=old')).items).toMatchObject([
    { text: 'first\nsecond\n\nthird', replies: [{ text: 'child' }] },
    { text: 'orphan', parentId: null },
  ]);
  expect(textsAndStatuses(await stored(`${site}/c/`, 1))).toEqual([['private', 'hidden']]);
  await stored(`${site}/a/`, 4);
  const queue = await api.read(`/v1/moderation/queue?target=${encodeURIComponent(`${site}/a/`)}`, { token: moderator });
  expect(queue.items).toMatchObject([{ text: 'waits', createdAt: WHEN }]);
});

test('a second run changes nothing, undoes nothing, and neither run sends a notice', async () => {
  const [target, source, ann, bob, owner] = ['t', 's', 'ann', 'bob', 'owner'].map(unique);
  await api.setTarget(target, { ownerId: owner });
  const createdAt = new Date().toISOString();
  const file = jsonLines(
    { type: 'like', commentId: 1, userId: bob },
    { id: 1, target, authorId: ann, text: 'a\u0001b', createdAt },
    { id: 2, target, authorId: bob, parentId: 1, text: `hello @${owner}` },
    { type: 'like', commentId: 1, userId: owner },
    { type: 'like', commentId: 404, userId: bob },
    { type: 'like', target, userId: bob },
    { type: 'like', target, userId: ann, createdAt },
    { type: 'follow', userId: bob, followedId: ann },
  );
  expect(await report(file, '--source', source)).toMatchObject({
    comments: { imported: 2 },
    likes: { read: 5, imported: 4, leftOut: 1 },
    follows: { imported: 1 },
    warnings: [{ reason: expect.stringContaining('control characters'), lines: [2] }],
  });
  const [reply, root] = await stored(target, 2);
  expect(root).toMatchObject({ text: 'ab', likeCount: 2, author: { id: ann } });
  await eventually(async () => {
    expect((await api.read(`/v1/users/${ann}/followers`)).items).toMatchObject([{ id: bob, since: WHEN }]);
    expect((await api.read('/v1/leaderboard?period=day')).items).toEqual([{ id: target, likeCount: 1 }]);
    expect((await api.read('/v1/leaderboard')).items).toEqual([{ id: target, likeCount: 2 }]);
  });

  // A live comment's notices come after any that the import would have sent.
  await api.post(target, 'live', { as: 'zed' });
  const notices = async (as) => (await api.read('/v1/me/notifications', { as })).items;
  await eventually(async () => expect(await notices(owner)).toMatchObject([{ kind: 'comment' }]));
  expect(await notices(ann)).toEqual([]);

  await api.apply('PATCH', `/v1/comments/${root.id}`, { as: ann, body: { text: 'edited' } });
  await api.remove(reply.id, bob);
  await api.unlike(root.id, bob);
  await api.apply('DELETE', `${targetPath(target)}/like`, { as: bob });
  await api.apply('DELETE', `/v1/users/${ann}/follow`, { as: bob });
  expect(await report(file, '--source', source)).toMatchObject({
    comments: { imported: 0, alreadyThere: 2 },
    likes: { imported: 0, alreadyThere: 4 },
    follows: { imported: 0, alreadyThere: 1 },
  });
  expect(await api.read(`/v1/comments/${root.id}`)).toMatchObject({ text: 'edited', likeCount: 1, replyCount: 0 });
  expect((await api.read(`${targetPath(target)}/liked`, { as: bob })).target).toBe(false);
  await eventually(async () => expect((await api.read(`/v1/users/${ann}/followers`)).items).toEqual([]));
});

test('a later file finds the comments of an earlier one', async () => {
  const [target, source] = [unique(), unique()];
  const comment = (id, parentId?) => ({ id, parentId, target, authorId: 'ann', text: id });
  await report(jsonLines(comment('a'), comment('b', 'a')), '--source', source);
  const later = jsonLines(comment('b', 'a'), comment('c', 'b'));
  expect((await report(later, '--source', source)).comments).toMatchObject({ imported: 1, alreadyThere: 1 });
  const [a, b, c] = await stored(target, 3);
  expect([b.parentId, c.parentId, c.rootId]).toEqual([a.id, b.id, a.id]);
});

test('a file whose ids are taken stops before it sends anything', async () => {
  const [target, source] = [unique(), unique()];
  const first = { id: 1, target, authorId: 'ann', text: 'first' };
  await report(jsonLines(first), '--source', source);
  for (const difference of [{ createdAt: '2016-01-01 00:00Z' }, { target: unique() }]) {
    const file = jsonLines(
      { ...first, id: 2 },
      { ...first, ...difference },
      { type: 'like', commentId: 1, userId: 'bob' },
    );
    const { code, stderr } = await run(file, ['--source', source]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/line 2: .*Nothing was imported.*--source/)]);
  }
  expect(await stored(target, 1)).toMatchObject([{ likeCount: 0 }]);
});

test('a chain of 1,000 replies comes in from last to first, past every limit', async () => {
  const target = unique();
  const link = (_, id) => ({ id, parentId: id ? id - 1 : null, target, authorId: 'ann', text: 'the same' });
  const file = jsonLines(...Array.from({ length: 1001 }, link).reverse());
  expect((await report(file, '--source', target)).comments.imported).toBe(1001);
  await api.counted(target, 1001);
  const [root] = (await api.list(target)).items;
  expect(root.replyCount).toBe(1000);
  const replies = await api.walk(`/v1/comments/${root.id}/replies?limit=100`);
  expect(new Set(replies.map(({ parentId }) => parentId)).size).toBe(1000);
});

test('texts come back unchanged, long ones whole, and a loop of parents is opened', async () => {
  const [target, other] = [unique(), unique()];
  const texts = ['好', '𠮷', '👨‍👩‍👧', '\u202bשלום\u202c', '<b>x</b>', '=1+1', ' a\r\nb ', 'x'.repeat(9000)];
  const long = '𠮷𠮷𠮷 '.repeat(6000);
  const file = jsonLines(
    ...texts.map((text, id) => ({ id, target, authorId: 'ann', text })),
    { id: 'long', target: other, authorId: 'ann', text: long },
    { id: 'x', parentId: 'y', target, authorId: 'ann', text: 'x' },
    { id: 'y', parentId: 'x', target, authorId: 'ann', text: 'y' },
  );
  const { code, stdout } = await run(file, ['--source', target], { HUBBUB_TOKEN: service });
  expect(code).toBe(0);
  expect(stdout).toMatch(/comments +11 +11 +0 +0.*goes on in replies.*own ancestor/s);
  expect((await stored(target, 10)).slice(0, 8).map(({ text }) => text)).toEqual(texts);
  expect((await stored(other, 3)).map(({ text }) => text).join('')).toBe(long);
});

test('a broken file, a dry run and a token without the role import nothing', async () => {
  const target = unique();
  const good = jsonLines({ id: 1, target, authorId: 'ann', text: 'fine' });
  const source = ['--source', target];
  const [broken, dry, refused] = await Promise.all([
    run(`${good}{"id": 9007199254740993, "target": "t", "text": "x"}`, source),
    run(good, [...source, '--dry-run']),
    run(good, source, { HUBBUB_TOKEN: tokenFor('mod', { roles: ['moderator'] }) }),
  ]);
  expect([broken.code, dry.code, refused.code]).toEqual([1, 0, 1]);
  expect(broken.stderr).toMatch(/line 2: id is a number that JSON would round/);
  expect(refused.stderr).toMatch(/needs the role service or admin/);
  expect((await report(good, ...source)).comments).toMatchObject({ imported: 1, alreadyThere: 0 });
});
