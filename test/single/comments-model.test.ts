// Random histories against a model that keeps every comment in one array and ranks by brute force.
import fc from 'fast-check';
import { comments } from 'hubbub/features';
import { startHubbub } from 'hubbub/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';

const HOUR_MS = 3_600_000;
const mod = { id: 'mod', roles: ['moderator'] };
let hubbub;
let targetCount = 0;
beforeAll(async () => {
  const settings = { comments: { editWindowSeconds: 1e9 }, moderation: { review: ['casino'] } };
  hubbub = await startHubbub({ features: [comments], limits: false, ...settings });
});
afterAll(() => hubbub.close());

const score = ({ likes, replies, time }) => likes + 3 * replies + 1000 * 0.5 ** ((hubbub.now - time) / (12 * HOUR_MS));
const hottestFirst = (roots) => roots.toReversed().sort((a, b) => score(b) - score(a));

async function walk(path: string) {
  const items = [];
  for (let cursor = ''; cursor !== null; ) {
    const { body } = await hubbub.get(cursor ? `${path}&cursor=${cursor}` : path);
    items.push(...body.items);
    cursor = body.nextCursor;
  }
  return items;
}

const Step = fc.record({
  action: fc.constantFrom(
    ...'post post reply reply reply like like like unlike edit delete approve reject wait'.split(' '),
  ),
  user: fc.constantFrom('ann', 'bob', 'cat'),
  pick: fc.nat(),
  text: fc.constantFrom('one', 'two', 'three', 'casino'),
});

/** Takes the step in the model, and gives whether it must apply and the request that takes it. */
function takeStep(model, path: string, { action, user, pick, text }) {
  const comment = model[pick % model.length];
  const isOpen = comment?.status === 'visible' || (comment?.status === 'held' && comment.user === user);
  const isThere = comment?.status !== 'deleted';
  const own = `/v1/comments/${comment?.id}`;
  if (action === 'post' || action === 'reply' || !comment) {
    const parent = action === 'reply' ? comment : undefined;
    const status = text === 'casino' ? 'held' : 'visible';
    const add = (id) =>
      model.push({ id, user, text, status, root: parent?.root ?? parent, fans: new Set(), time: hubbub.now });
    return { applies: !parent || isOpen, change: add, request: ['POST', path, { text, parentId: parent?.id }] };
  }
  const become = (status: string) => () => Object.assign(comment, { status: isThere ? status : 'deleted' });
  const rewrite = () => {
    if (text !== comment.text && text === 'casino' && comment.status !== 'hidden') comment.status = 'held';
    comment.text = text;
  };
  const decision = ['POST', `/v1/moderation/comments/${comment.id}/${action}`];
  return {
    like: { applies: isOpen, change: () => comment.fans.add(user), request: ['PUT', `${own}/like`] },
    unlike: { applies: isThere, change: () => comment.fans.delete(user), request: ['DELETE', `${own}/like`] },
    edit: { applies: isThere && comment.user === user, change: rewrite, request: ['PATCH', own, { text }] },
    delete: { applies: comment.user === user, change: become('deleted'), request: ['DELETE', own] },
    approve: { applies: isThere, change: become('visible'), request: decision, as: mod },
    reject: { applies: true, change: become('hidden'), request: decision, as: mod },
  }[action];
}

async function compare(model, target: string) {
  const visible = model.filter(({ status }) => status === 'visible');
  const repliesOf = (root) => visible.filter((comment) => comment.root === root);
  for (const comment of model) Object.assign(comment, { likes: comment.fans.size, replies: repliesOf(comment).length });
  const isListed = ({ status, replies }) => status === 'visible' || replies > 0;
  const shown = ({ id, status, text, likes, replies }) => ({
    id,
    status,
    text: status === 'visible' ? text : null,
    likeCount: likes,
    replyCount: replies,
  });
  const preview = (root) =>
    repliesOf(root)
      .sort((a, b) => b.likes - a.likes)
      .slice(0, 3);
  const roots = model.filter((comment) => !comment.root && isListed(comment));
  for (const [sort, expected] of Object.entries({ old: roots, new: roots.toReversed(), hot: hottestFirst(roots) })) {
    expect(await walk(`/v1/targets/${target}/comments?sort=${sort}&limit=3`)).toMatchObject(
      expected.map((root) => ({ ...shown(root), replies: preview(root).map(shown) })),
    );
  }
  for (const root of roots)
    expect(await walk(`/v1/comments/${root.id}/replies?limit=2`)).toMatchObject(repliesOf(root).map(shown));
  for (const comment of model) {
    const expected = isListed(comment) ? shown(comment) : { code: 'not_found' };
    expect((await hubbub.get(`/v1/comments/${comment.id}`)).body).toMatchObject(expected);
  }
  expect((await hubbub.get(`/v1/targets/${target}`)).body.commentCount).toBe(visible.length);
}

test('any history reads back as the model says', { timeout: 240_000 }, async () => {
  const property = fc.asyncProperty(fc.array(Step, { maxLength: 60, size: 'max' }), async (steps) => {
    const [model, target] = [[], `history-${targetCount++}`];
    for (const step of steps) {
      if (step.action === 'wait') {
        await hubbub.advance((step.pick % 100) * HOUR_MS);
        continue;
      }
      const { applies, change, request, as = step.user } = takeStep(model, `/v1/targets/${target}/comments`, step);
      const [method, path, body] = request;
      const answer = await hubbub.request(method, path, { as, body });
      expect(answer.outcome.status).toBe(applies ? 'applied' : 'rejected');
      if (applies) change(answer.body.id);
    }
    await compare(model, target);
  });
  await fc.assert(property, { seed: 4, numRuns: 12, endOnFailure: true });
  expect(await hubbub.deadLetters()).toEqual([]);
});

const Crowd = fc.record({
  seed: fc.integer(),
  size: fc.constantFrom(99, 100, 101, 400, 2000),
  oldestMs: fc.constantFrom(5, HOUR_MS, 100 * HOUR_MS, 50_000 * HOUR_MS),
  mostLikes: fc.constantFrom(0, 3, 300, 100_000),
});

test('the hot hundred equal a brute-force ranking, also when only time has passed', { timeout: 240_000 }, async () => {
  const property = fc.asyncProperty(Crowd, async ({ seed, size, oldestMs, mostLikes }) => {
    const target = `crowd-${targetCount++}`;
    const fraction = fc.integer({ min: 0, max: 1e6 }).map((value) => value / 1e6);
    const roots = fc
      .sample(fc.tuple(fraction, fraction, fraction), { seed, numRuns: size, unbiased: true })
      .map(([age, likes, replies], index) => ({
        id: String(index).padStart(4, '0'),
        time: hubbub.now - Math.round(age * oldestMs),
        likes: Math.floor(mostLikes * likes ** 8),
        replies: Math.floor((mostLikes / 10) * replies ** 8),
      }))
      .sort((a, b) => a.time - b.time);
    // Straight into the tables, as this many likes through HTTP would take hours.
    await hubbub.sql(
      `with given as (select * from json_to_recordset($2::text::json) as given(id text, time bigint, likes int, replies int)),
         ranks as (insert into comment_ranks select id, $1, null, time * 1000, likes, replies from given)
       insert into comments select id, $1, null, time * 1000, '{"status":"visible","editedAt":null}' from given`,
      [target, JSON.stringify(roots)],
    );
    for (const hours of [1, 30]) {
      const { body } = await hubbub.get(`/v1/targets/${target}/comments?limit=100`);
      expect(body.items.map(({ id }) => id)).toEqual(
        hottestFirst(roots)
          .slice(0, 100)
          .map(({ id }) => id),
      );
      await hubbub.advance(hours * HOUR_MS);
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 40, endOnFailure: true });
});
