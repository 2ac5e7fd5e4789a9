// The comments widget when the network, the site's sign-in or the server says no.
import { describe, expect, test } from 'vitest';
import { button, expectPresentable, expectTexts, returnTo, secondTab, tokenOf } from '../support/browser.ts';
import { box, choose, moderator, POSTS, row, send, texts, useCommentsSite } from '../support/comments-page.ts';
import { eventually, unique } from '../support/hubbub.ts';

const { hubbub, visit, topic, write, decide, setSiteToken } = useCommentsSite();

const posted = (page) => page.locator('article:not(.unsent) .text');
const expectBoxes = (page, values) =>
  eventually(async () =>
    expect(await page.locator('textarea').evaluateAll((all) => all.map(({ value }) => value))).toEqual(values),
  );
const untilNothingIsUnsent = (page) =>
  eventually(async () => expect(await page.evaluate(() => Object.keys(localStorage).join())).not.toContain(' unsent '));

async function reply(page, to, text) {
  await button(row(page, to), 'Reply').click();
  await page.keyboard.type(text);
}

describe('what was written', () => {
  test('a post whose answer is lost shows once and without an error, and the next one is its own', async () => {
    const { open, listed, untilListed } = topic();
    const page = await open({ as: 'Ann' });
    const hearAgain = page.network.dropAnswers(POSTS);
    await page.clock.install();
    page.network.cutWebSockets();
    await send(page, 'First');
    await untilListed(1);
    await page.clock.fastForward(11_000);
    await page.locator('.delivery, [role=alert]').waitFor();
    page.network.restore();
    await page.clock.fastForward(10_000);
    await expectTexts(posted(page), ['First']);
    await expectBoxes(page, ['']);
    await expectTexts(texts(page), ['First']);
    await expectTexts(page.locator('.delivery, [role=alert]'), []);
    for (const text of ['Second', 'First']) await send(page, text);
    await page.reload();
    await expectTexts(texts(page), ['First', 'Second', 'First']);
    hearAgain();
    await untilNothingIsUnsent(page);
    await untilListed(3);
    await expectTexts(posted(page), ['First', 'Second', 'First']);
    expect((await listed()).map(({ text }) => text)).toEqual(['First', 'Second', 'First']);
  });

  test('posts and replies written offline in two tabs arrive once and in order', async () => {
    const { open, post, untilListed, own } = topic();
    await post('Bob', 'A question');
    await untilListed(1);
    const page = await open({ as: 'Ann' });
    const tab = await secondTab(page);
    await row(tab, 'A question').waitFor();
    const restore = page.network.dropRequests(POSTS);
    await send(page, 'One');
    await row(tab, 'One').waitFor();
    await reply(tab, 'A question', 'Two');
    await tab.keyboard.press('Control+Enter');
    await row(page, 'Two').waitFor();
    await send(page, 'Three, from the casino');
    await row(page, 'One').getByText('Not sent yet').waitFor();
    await expectPresentable(page, 'unsent');
    restore();
    page.network.dropAnswers(POSTS, 2);
    for (const each of [page, tab]) {
      await each.evaluate(() => dispatchEvent(new Event('online')));
      await expectTexts(posted(each), ['Three, from the casino', 'One', 'A question', 'Two']);
    }
    expect((await own('Ann', 3)).map(({ text }) => text)).toEqual(['Three, from the casino', 'Two', 'One']);
  });

  test('a refusal never merges with what was typed since, nor doubles a post that had arrived', async () => {
    const { open, own } = topic();
    const page = await open({ as: 'Ann' });
    const release = page.network.hold(POSTS);
    await send(page, 'You rat');
    await box(page).fill('Typed since');
    release();
    await row(page, 'You rat').getByRole('alert').waitFor();
    await page.reload();
    await row(page, 'You rat').getByText("has a word that isn't allowed").waitFor();
    await expectBoxes(page, ['Typed since']);
    await expectPresentable(page, 'refused');
    await box(page).fill('');
    await button(page, 'Edit').click();
    await expectBoxes(page, ['You rat']);

    page.network.dropAnswers(POSTS, 1);
    page.network.answer(POSTS, 403, { code: 'target_closed' }, 1);
    await send(page, 'At the casino');
    await button(row(page, 'Comments are closed.'), 'Try again').click();
    await row(page, 'Awaiting review').waitFor();
    await expectTexts(texts(page), ['At the casino']);
    await own('Ann', 1);
  });

  test('drafts outlast a reload, a link, a sign-in and a new token, and no other user sees or sends them', async () => {
    const { open, post, untilListed, own } = topic();
    const [gone] = [await post('Bob', 'Soon gone'), await post('Ann', 'Mine')];
    await untilListed(2);
    const page = await open({}, 'sort="old"');
    await box(page).fill('Before signing in');
    await setSiteToken(page, tokenOf('Ann'));
    await page.getByRole('link', { name: 'Sign in' }).click();
    await page.locator('.writing .avatar', { hasText: 'A' }).waitFor();
    await expectBoxes(page, ['Before signing in']);
    await reply(page, 'Soon gone', 'Half a reply');
    await choose(row(page, 'Mine'), 'Edit');
    await page.getByRole('textbox', { name: 'Edit your comment' }).fill('Half an edit');
    const drafts = ['Before signing in', 'Half a reply', 'Half an edit'];
    await page.reload();
    await expectBoxes(page, drafts);

    const restore = page.network.dropRequests(POSTS);
    await send(page, 'Unsent');
    await box(page).fill(drafts[0]);
    await setSiteToken(page, tokenOf('Eve'));
    await returnTo(page);
    await page.locator('.writing .avatar', { hasText: 'E' }).waitFor();
    restore();
    await expectBoxes(page, ['']);
    await send(page, 'By Eve');
    await expectTexts(posted(page), ['By Eve', 'Soon gone', 'Mine']);
    await write('DELETE', `/v1/comments/${gone}`, 'Bob');
    await untilListed(2);

    await page.evaluate((token) => (document.querySelector('hubbub-comments').token = token), tokenOf('Ann'));
    await expectBoxes(page, drafts);
    expect((await own('Ann', 2)).map(({ text }) => text)).toEqual(['Unsent', 'Mine']);
  });
});

describe('moderation', () => {
  test.each([
    ['en', /^You are banned from commenting until March 4, 2099 at .+\. Reason: Selling teapots$/],
    ['zh-CN', /^你已被禁言，将于 2099年3月4日.+解除。原因：Selling teapots$/],
  ])('a banned user is told why and for how long, in %s', async (lang, told) => {
    const user = unique('Ann');
    const body = { until: '2099-03-04T12:00:00Z', reason: 'Selling teapots' };
    await hubbub.first.settle('PUT', `/v1/moderation/bans/${user}`, { token: moderator, body });
    await eventually(async () => expect((await hubbub.first.get('/v1/me/ban', { as: user })).body.ban).not.toBeNull());
    const page = await topic().open({ as: user, lang, timezoneId: 'UTC' });
    await send(page, 'Teapots!');
    await expectTexts(page.getByRole('alert'), [expect.stringMatching(told)]);
    await expectBoxes(page, ['Teapots!']);
    await expectPresentable(page, `banned-${lang}`);
  });

  test('its author sees at once, and after a reload, that a held comment was hidden', async () => {
    const { open, own } = topic();
    const page = await open({ as: 'Ann' });
    await send(page, 'Tea at the casino');
    await row(page, 'Awaiting review').waitFor();
    await decide('reject', (await own('Ann', 1))[0].id);
    await row(page, 'Hidden by a moderator').waitFor();
    await eventually(async () => expect((await own('Ann', 1))[0].status).toBe('hidden'));
    await page.reload();
    await row(page, 'Hidden by a moderator').waitFor();
    await expectPresentable(page, 'hidden');
  });

  test('a guest who gives a name later is the same guest, and is told in Chinese of a name that will not do', async () => {
    const { open, all, post, untilListed } = topic();
    await post('Bob', '好茶');
    await untilListed(1);
    const page = await open({ lang: 'zh-CN' });
    await button(page, '赞').click();
    await send(page, '第一条');
    await row(page, '审核中').waitFor();
    const name = page.getByRole('textbox', { name: '昵称' });
    await name.fill('www.example.com');
    await send(page, '第二条');
    await expectTexts(page.getByRole('alert'), ['昵称须为一行，不超过 40 个字符，且不能包含网址。']);
    await expectPresentable(page, 'bad-name-zh');
    await name.fill('阿哲');
    await button(page, '发布').click();
    const [second, first] = await all(3);
    expect([second.author.name, second.author.id]).toEqual(['阿哲', first.author.id]);
    await page.reload();
    await expectTexts(posted(page), ['第二条', '第一条', '好茶']);
    await page.getByRole('button', { name: '赞 1', pressed: true }).waitFor();
  });

  test('a second report counts once the comment was approved and edited, and is not thanked for before', async () => {
    const { open, post, untilListed } = topic();
    const id = await post('Bob', 'Harmless');
    await untilListed(1);
    const page = await open({ as: 'Ann' });
    async function report(text, answer) {
      await choose(row(page, text), 'Report');
      await page.getByRole('radio', { name: 'Spam' }).check();
      await button(page, 'Report').click();
      await page.getByText(answer).waitFor();
    }
    const expectQueued = (isQueued) =>
      eventually(async () => {
        const { items } = (await hubbub.first.get('/v1/moderation/queue?limit=100', { token: moderator })).body;
        expect(items.some((item) => item.id === id)).toBe(isQueued);
      });
    await report('Harmless', 'Reported. Thank you.');
    await report('Harmless', 'You have already reported this.');
    await expectQueued(true);
    await decide('approve', id);
    await expectQueued(false);
    await write('PATCH', `/v1/comments/${id}`, 'Bob', { text: 'Buy my teapots' });
    await report('Buy my teapots', 'Reported. Thank you.');
    await expectQueued(true);
  });
});

describe("the site's part", () => {
  test('while its token endpoint fails, comments can be read, and nobody is taken for a guest', async () => {
    const { open, post, untilListed } = topic();
    await post('Bob', 'For all');
    await untilListed(1);
    const page = await open({ token: 'broken' });
    await expectTexts(texts(page), ['For all']);
    await page.getByText("We couldn't check whether you're signed in.").waitFor();
    await expectBoxes(page, []);
    await expectPresentable(page, 'token-url-down');
    await setSiteToken(page, tokenOf('Ann'));
    await button(page, 'Try again').click();
    await page.locator('.writing .avatar', { hasText: 'A' }).waitFor();
  });

  test('once it has signed the user out there is a link to sign in, and their post goes when they have', async () => {
    const { open, own } = topic();
    const page = await open({ as: 'Ann' });
    await box(page).fill('Written in time');
    await setSiteToken(page, undefined);
    page.network.answer(POSTS, 401, { code: 'invalid_token' }, 1);
    await button(page, 'Post').click();
    await page.getByText('It will go once you have signed in.').waitFor();
    await expectPresentable(page, 'ran-out');
    await setSiteToken(page, tokenOf('Ann'));
    await page.getByRole('link', { name: 'Sign in' }).click();
    await expectTexts(posted(page), ['Written in time']);
    await own('Ann', 1);
  });

  test('its owner is told when it is not among the origins', async () => {
    const page = await visit(topic().tag(), { host: 'localhost' });
    await page.getByText(`must add ${new URL(page.url()).origin} to “origins”`).waitFor();
    await expectPresentable(page, 'unlisted');
  });

  test("a refusal is put in the reader's language, and the site's own words are used if they are in it", async () => {
    const page = await topic().open({ as: 'Ann', lang: 'zh-CN' });
    for (const [status, problem, told] of [
      [400, { code: 'invalid_request', field: 'body.parentId' }, '内容有误，无法发送。'],
      [403, { code: 'guests_off' }, '本站不接受游客，请先登录。'],
      [403, { code: 'members_only', detail: 'Members only.' }, '本站不允许此操作。'],
      [403, { code: 'members_only', detail: '仅限会员。' }, '仅限会员。'],
    ]) {
      page.network.answer(POSTS, status, problem, 1);
      await send(page, '你好');
      await expectTexts(page.locator('.writing').getByRole('alert'), [told]);
    }
  });
});

describe('reading', () => {
  test('an error stands where the click was, and a link shows what a reply answers, or that it is gone', async () => {
    const { open, post, untilListed } = topic();
    const root = await post('Bob', 'The oldest');
    const filler = (name, count, parent?) =>
      Promise.all(Array.from({ length: count }, (_, index) => post('Cy', `${name} ${index}`, parent)));
    await Promise.all([filler('Root', 21), filler('Answer', 5, root)]);
    const deep = await post('Bob', 'The needle', await post('Di', 'What it answers', root));
    const gone = await post('Bob', 'Taken back');
    await write('DELETE', `/v1/comments/${gone}`, 'Bob');
    await untilListed(29);
    const page = await open({}, 'sort="old"');
    const mend = page.network.answer(/^GET .*\/(comments|replies)(\?|$)/, 500);
    async function expectErrorAt(name, place) {
      const clicked = page.getByRole('button', { name });
      await clicked.click();
      const error = await page.locator(`${place} [role=alert]`).boundingBox();
      expect(Math.abs(error.y - (await clicked.boundingBox()).y)).toBeLessThan(100);
    }
    await expectErrorAt('Show more comments', '[data-at=end]');
    await expectErrorAt('more replies', '.thread');
    await expectErrorAt('Newest', '[data-at=top]');
    await expectTexts(page.locator('.sorts [aria-pressed=true]'), ['Oldest']);
    await expectPresentable(page, 'load-errors');
    mend();
    await button(page, 'Try again').click();
    await page.getByRole('button', { name: 'Newest', pressed: true }).waitFor();
    await row(page, 'The oldest').waitFor({ state: 'detached' });

    await page.evaluate((id) => (location.hash = `comment-${id}`), deep);
    await expectTexts(page.locator('.linked:focus .text'), ['The needle']);
    await expectTexts(page.locator('.thread:has(.linked) .text'), ['The oldest', 'What it answers', 'The needle']);
    await page.evaluate((id) => (location.hash = `comment-${id}`), gone);
    await expectTexts(page.locator('[data-at=link]:focus'), [
      'The comment that this link leads to is no longer there.',
    ]);
    await expectPresentable(page, 'link-gone');
  });
});
