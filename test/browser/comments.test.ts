import { describe, expect, test } from 'vitest';
import { expectPresentable, expectTexts, tokenOf, useSite } from '../support/browser.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { proxyForTest } from '../support/tcp-proxy.ts';
import { gate } from '../support/workshop.ts';

const { hubbub, visit, origin } = useSite((origin) => ({
  config: {
    origins: [origin],
    limits: false,
    guests: true,
    channelHistory: 8,
    comments: { maxCharacters: 300 },
    moderation: { block: ['rat'], review: ['casino'] },
  },
}));

const moderator = tokenOf('Mo', { roles: ['moderator'] });
const write = (method, path, as, body?) => hubbub.first.settle(method, path, { token: tokenOf(as), body });
const approve = (id) => hubbub.first.settle('POST', `/v1/moderation/comments/${id}/approve`, { token: moderator });
const button = (place, name) => place.getByRole('button', { name, exact: true });
const row = (page, text) => page.getByRole('article').filter({ hasText: text });
const texts = (page) => page.locator('article .text');
const box = (page) => page.getByRole('textbox').first();

function topic(target = unique()) {
  const path = `/v1/targets/${encodeURIComponent(target)}/comments`;
  const listed = async () => (await hubbub.first.get(`${path}?sort=old&limit=100`)).body.items;
  return {
    target,
    listed,
    post: async (as, text, parentId?) => (await write('POST', path, as, { text, parentId })).id,
    untilListed: (count) =>
      eventually(async () =>
        expect((await hubbub.first.get(path.replace('/comments', ''))).body.commentCount).toBe(count),
      ),
    async open(options = {}, attributes = '') {
      const page = await visit(
        `<hubbub-comments target="${target}" token-url="/token" sign-in-url="/in" ${attributes}></hubbub-comments>`,
        options,
      );
      await page.locator('.list').waitFor();
      return page;
    },
  };
}

async function send(page, text) {
  await box(page).fill(text);
  await button(page, 'Post').click();
}

async function choose(place, item) {
  await button(place, 'More actions').click();
  await button(place, item).click();
}

/** Keeps the page's writes from the server until it is opened. */
async function holdWrites(page) {
  const { opened, open } = gate();
  await page.route('**/v1/**', async (route) => {
    if (route.request().method() !== 'GET') await opened;
    await route.fallback();
  });
  return open;
}

describe('writing', () => {
  test('two users comment, reply, like, edit and delete, and each sees the other live', async () => {
    const { open } = topic();
    const [ann, bob] = [await open({ as: 'Ann' }), await open({ as: 'Bob' })];
    await expectPresentable(ann, 'empty');
    const release = await holdWrites(ann);
    await send(ann, 'Green or black?');
    await row(ann, 'Posting…').waitFor();
    await expectPresentable(ann, 'posting');
    release();
    await row(ann, 'just now').waitFor();

    await button(row(bob, 'Green or black?'), 'Reply').click();
    await bob.keyboard.type('Oolong');
    await bob.keyboard.press('Control+Enter');
    for (const page of [ann, bob]) await expectTexts(texts(page), ['Green or black?', 'Oolong']);
    await ann.getByRole('heading', { name: '2 comments' }).waitFor();

    await button(row(ann, 'Oolong'), 'Like').click({ clickCount: 3 });
    await button(row(bob, 'Oolong'), 'Like 1').waitFor();
    await ann.reload();
    await row(ann, 'Oolong').getByRole('button', { name: 'Like 1', pressed: true }).click();
    await button(row(bob, 'Oolong'), 'Like').waitFor();

    await choose(row(bob, 'Oolong'), 'Edit');
    await bob.getByRole('textbox', { name: 'Edit your comment' }).fill('Oolong, always');
    await button(bob, 'Save').click();
    await row(ann, 'Oolong, always').getByText('edited').waitFor();

    await choose(row(ann, 'Green or black?'), 'Delete');
    await expectPresentable(ann, 'deleting');
    await button(ann, 'Delete').click();
    for (const page of [ann, bob]) {
      await row(page, 'This comment was removed.').waitFor();
      await expectTexts(texts(page), ['Oolong, always']);
    }
  });

  test('a refused post and a rejected reply roll back, with the reason and their text', async () => {
    const { open, post, untilListed } = topic();
    const id = await post('Bob', 'Soon gone');
    await untilListed(1);
    const page = await open({ as: 'Ann' });
    const release = await holdWrites(page);
    await button(page, 'Reply').click();
    await page.keyboard.type('Too late');
    await page.keyboard.press('Control+Enter');
    await send(page, 'You rat');
    await expectTexts(texts(page), ['You rat', 'Soon gone', 'Too late']);
    await write('DELETE', `/v1/comments/${id}`, 'Bob');
    release();
    await expectTexts(page.getByRole('alert'), [
      "Your comment has a word that isn't allowed here.",
      'That comment is no longer there.',
    ]);
    await expectTexts(texts(page), []);
    expect(await page.getByRole('textbox').evaluateAll((boxes) => boxes.map(({ value }) => value))).toEqual([
      'You rat',
      'Too late',
    ]);
    await expectPresentable(page, 'rolled-back');
  });

  test('a post whose answer is lost appears once', async () => {
    const { open, listed } = topic();
    const page = await open({ as: 'Ann' });
    const loseAnswer = async (route) => {
      await route.fetch();
      await route.abort();
    };
    await page.route('**/comments', loseAnswer, { times: 1 });
    await send(page, 'Only once');
    await page.getByText('Your comment is posted.').waitFor();
    await page.getByRole('heading', { name: '1 comment' }).waitFor();
    await expectTexts(texts(page), ['Only once']);
    expect(await listed()).toHaveLength(1);
  });

  test('a held post is marked for its author alone, also after a reload, until it is approved', async () => {
    const { open, target } = topic();
    const [ann, bob] = [await open({ as: 'Ann' }), await open({ as: 'Bob' })];
    await send(ann, 'Tea at the casino');
    await row(ann, 'Awaiting review').waitFor();
    const held = () => hubbub.first.get(`/v1/me/comments?target=${target}`, { token: tokenOf('Ann') });
    const id = await eventually(async () => (await held()).body.items[0].id);
    await ann.reload();
    await row(ann, 'Awaiting review').waitFor();
    await expectPresentable(ann, 'held');
    await expectTexts(texts(bob), []);
    await approve(id);
    for (const page of [ann, bob]) await button(row(page, 'Tea at the casino'), 'Reply').waitFor();
    expect(await ann.getByText('Awaiting review', { exact: true }).count()).toBe(0);
  });

  test('it counts characters as the server does', async () => {
    const page = await topic().open({ as: 'Ann' });
    await box(page).fill(`${'𠮷'.repeat(299)}\nx`);
    await expectTexts(page.getByRole('alert'), ['Please keep it to 300 characters.']);
    expect(await button(page, 'Post').isDisabled()).toBe(true);
    await expectPresentable(page, 'too-long');
    await send(page, `${'𠮷'.repeat(298)}\r\nx`);
    await row(page, 'just now').waitFor();
  });

  test('a report, made with the keyboard alone, reaches the moderators', async () => {
    const { open, post, untilListed } = topic();
    const id = await post('Bob', 'Buy my teapots');
    await untilListed(1);
    const page = await open({ as: 'Ann' });
    await button(page, 'More actions').focus();
    for (const key of ['Enter', 'Escape', 'Enter', 'Tab', 'Tab', 'Enter', 'Space']) await page.keyboard.press(key);
    await expectPresentable(page, 'reporting');
    await page.keyboard.press('Enter');
    await page.getByText('Reported. Thank you.').waitFor();
    await page.locator('article:focus').waitFor();
    await eventually(async () => {
      const { body } = await hubbub.first.get(`/v1/moderation/comments/${id}/reports`, { token: moderator });
      expect(body.items).toMatchObject([{ reason: 'spam' }]);
    });
  });

  test('a guest gives a name, is held for review, and is remembered', async () => {
    const { open, target } = topic();
    const page = await open();
    await page.getByRole('textbox', { name: 'Your name' }).fill('Gus');
    await expectPresentable(page, 'guest');
    await send(page, 'Just passing');
    await row(page, 'Awaiting review').getByText('Guest').waitFor();
    const found = () => hubbub.first.get(`/v1/moderation/comments?target=${target}`, { token: moderator });
    await approve(await eventually(async () => (await found()).body.items[0].id));
    await button(row(page, 'Gus'), 'Reply').waitFor();
    await page.reload();
    await choose(row(page, 'Gus'), 'Edit');
  });
});

describe('reading', () => {
  test.each([
    [2, 'resumes'],
    [12, 'reloads'],
  ])('after a dropped connection and %i comments, it %s', async (count, how) => {
    const { open, post, untilListed } = topic();
    const proxy = await proxyForTest(hubbub.first.url);
    const page = await open({ server: proxy.url }, 'sort="old"');
    const written = Array.from({ length: count + 1 }, (_, index) => `Number ${index}`);
    await post('Bob', written[0]);
    await row(page, written[0]).waitFor();
    let reloads = 0;
    page.on('request', (request) => (reloads += Number(request.url().includes('/comments?'))));
    proxy.cut();
    await page.getByText('Reconnecting…').waitFor();
    for (const [index, text] of written.slice(1).entries()) {
      await post('Bob', text);
      await untilListed(index + 2);
    }
    proxy.restore();
    await expectTexts(texts(page), written);
    expect(reloads > 0).toBe(how === 'reloads');
    expect(await page.getByText('Reconnecting…').count()).toBe(0);
  });

  test('new comments, replies and removals do not move what is being read', async () => {
    const { open, post, untilListed } = topic();
    const ids = [];
    for (let index = 0; index < 14; index++)
      ids.unshift(await post('Bob', `Comment ${13 - index}.\nIt has\nthree lines`));
    await untilListed(14);
    const page = await open({ as: 'Ann' }, 'sort="new"');
    // Not every browser holds the reader's place by itself.
    await page.evaluate(() => (document.documentElement.style.overflowAnchor = 'none'));
    const reading = row(page, 'Comment 7.');
    await reading.evaluate((element) => element.scrollIntoView({ block: 'center' }));
    const before = await reading.boundingBox();
    await post('Cy', 'A new root');
    await post('Cy', 'A reply far above', ids[0]);
    await post('Cy', 'A reply just above', ids[6]);
    await post('Cy', 'A reply far below', ids[12]);
    for (const id of [ids[1], ids[5]]) await write('DELETE', `/v1/comments/${id}`, 'Bob');
    await expectTexts(page.locator('.removed'), Array(2).fill('This comment was removed.'));
    await expectTexts(page.locator('.more-replies'), Array(2).fill('Show 1 reply'));
    await row(page, 'A reply far below').waitFor();
    await button(page, 'Show 1 new comment').waitFor();
    expect(await reading.boundingBox()).toEqual(before);

    await button(page, 'Show 1 reply').last().click();
    await row(page, 'A reply just above').waitFor();
    await button(page, 'Show 1 new comment').click();
    await expectTexts(page.locator('article:focus .text'), ['A new root']);
  });

  test('it sorts and pages, and a link leads to a reply that no first page has', async () => {
    const { open, post, untilListed } = topic();
    const root = await post('Bob', 'The oldest');
    const filler = (name, parent?) =>
      Promise.all(Array.from({ length: 22 }, (_, index) => post('Cy', `${name} ${index}`, parent)));
    await Promise.all([filler('Root'), filler('Answer', root)]);
    await post('Bob', 'The needle', root);
    await post('Bob', 'The newest');
    await untilListed(47);
    const page = await open({ as: 'Ann', permissions: ['clipboard-read', 'clipboard-write'] });
    await button(page, 'Newest').click();
    await expectTexts(texts(page).first(), ['The newest']);
    await button(page, 'Show more comments').click();
    await button(page, 'Show 20 more replies').click();
    await button(page, 'Show 3 more replies').click();
    await choose(row(page, 'The needle'), 'Copy link');
    expect(await texts(page).count()).toBe(47);
    await page.getByText('Link copied').waitFor();
    const { hash } = new URL(await page.evaluate(() => navigator.clipboard.readText()));

    const linked = await open({ path: `/${hash}` }, 'sort="new"');
    await expectTexts(linked.locator('.linked:focus .text'), ['The needle']);
    await expectTexts(texts(linked).first(), ['The oldest']);
  });

  test('hostile text and names stay text, and only web addresses become links', async () => {
    const { open, post, untilListed } = topic();
    const written = [
      '<img src=x onerror="throw 1"><script>throw 2</script><b>x</b> &amp; =1+1',
      'javascript:alert(1) data:text/html,x https://bank.example@evil.example/',
      '(See https://example.com/a_(b)?q=1"onclick="x), or 看https://example.org很好。',
      '好 𠮷 👨‍👩‍👧‍👦',
      'مرحبا بالعالم!',
      'W'.repeat(200),
      `Tall${'\n.'.repeat(60)}`,
    ];
    for (const text of written) await post(`<i>\u202e${'Mallory'.repeat(12)}</i>`, text);
    await untilListed(written.length);
    const page = await open({}, 'sort="old"');
    await expectTexts(texts(page), written);
    const links = await page
      .locator('article :is(.text, bdi) *')
      .evaluateAll((all) => all.map(({ href, rel }) => [href, rel]));
    const rel = 'nofollow ugc noopener noreferrer';
    expect(links).toEqual([
      ['https://example.com/a_(b)?q=1%22onclick=%22x', rel],
      ['https://example.org/', rel],
    ]);
    await expectPresentable(page, 'hostile');
  });

  test('one page is one thread however its address is written, and a named target is never altered', async () => {
    await topic(`${origin()}/notes/茶`).post('Bob', 'On the page');
    for (const path of ['/notes/茶', '/notes/%e8%8c%b6?utm=1#top']) {
      await row(await visit('<hubbub-comments></hubbub-comments>', { path }), 'On the page').waitFor();
    }
    const named = topic(' /notes/%E8%8C%B6?a=1#b');
    await named.post('Bob', 'On the named target');
    await expectTexts(texts(await named.open({ path: '/notes/茶' })), ['On the named target']);
  });

  test('an origin that is not listed gets an error, and no comments', async () => {
    const page = await visit('<hubbub-comments></hubbub-comments>', { host: 'localhost' });
    await page.getByText("Can't reach the server").waitFor();
    await expectPresentable(page, 'unreachable');
  });

  test('a token may be set by script, and one that is refused still lets the visitor read', async () => {
    const { open, post, untilListed } = topic();
    await post('Ann', 'Mine');
    await untilListed(1);
    const page = await open();
    const setToken = (token) =>
      page.evaluate(
        (token) => Reflect.set(document.querySelector('hubbub-comments'), 'token', async () => token),
        token,
      );
    await setToken(tokenOf('Ann'));
    await page.locator('.writing .avatar', { hasText: 'A' }).waitFor();
    await setToken(tokenOf('Ann', { exp: 1 }));
    await page.getByText('Sign in to join the conversation.').waitFor();
    await expectTexts(texts(page), ['Mine']);
    await expectPresentable(page, 'signed-out');
  });

  test.each([
    [
      'en',
      '5 comments',
      'More actions',
      [
        'Steep it for three minutes, and never in boiling water. Notes at https://example.com/tea',
        'What about a second steep?',
        'Add a minute each time. It is often the best cup.',
        'Cold brew overnight works too.',
        'Lovely piece, thank you!',
      ],
    ],
    [
      'zh-CN',
      '5 条评论',
      '更多操作',
      [
        '泡三分钟就好，千万别用开水。笔记在 https://example.com/tea',
        '第二泡呢？',
        '每泡多加一分钟，往往第二泡最好喝。',
        '冷泡一夜也不错。',
        '写得真好，谢谢！',
      ],
    ],
  ])('a busy thread is presentable in %s', async (lang, heading, more, written) => {
    const { open, post, target, untilListed } = topic();
    const [owner, asker, other] =
      lang === 'en' ? ['Maya Lindqvist', 'Tomás', 'Priya N.'] : ['林小满', '阿哲', '王一一'];
    await hubbub.first.settle('PUT', `/v1/targets/${target}`, {
      token: tokenOf('s', { roles: ['service'] }),
      body: { ownerId: owner },
    });
    const root = await post(owner, written[0]);
    await post(owner, written[2], await post(asker, written[1], root));
    await post(other, written[3]);
    await write('PUT', `/v1/comments/${root}/pin`, owner);
    for (const user of [asker, other]) await write('PUT', `/v1/comments/${root}/like`, user);
    await untilListed(4);
    const page = await open({ as: asker, lang }, 'sort="new"');
    await post(other, written[4]);
    await page.getByRole('heading', { name: heading }).waitFor();
    await button(row(page, written[1]), more).click();
    await expectPresentable(page, `busy-${lang}`);
  });
});
