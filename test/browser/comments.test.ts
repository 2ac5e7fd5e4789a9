import { describe, expect, test } from 'vitest';
import { button, expectPresentable, expectTexts, tokenOf } from '../support/browser.ts';
import { box, choose, moderator, POSTS, row, send, texts, useCommentsSite } from '../support/comments-page.ts';
import { eventually } from '../support/hubbub.ts';
import { gate } from '../support/workshop.ts';

const { hubbub, visit, origin, topic, write, decide } = useCommentsSite();

describe('writing', () => {
  test('two users comment, reply, like, edit and delete, and each sees the other live', async () => {
    const { open } = topic();
    const [ann, bob] = [await open({ as: 'Ann' }), await open({ as: 'Bob' })];
    await expectPresentable(ann, 'empty');
    const release = ann.network.hold(POSTS);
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
    const release = page.network.hold(POSTS);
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
    await decide('approve', id);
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
    await decide('approve', await eventually(async () => (await found()).body.items[0].id));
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
    const page = await open({}, 'sort="old"');
    const written = Array.from({ length: count + 1 }, (_, index) => `Number ${index}`);
    await post('Bob', written[0]);
    await row(page, written[0]).waitFor();
    let reloads = 0;
    page.on('request', (request) => (reloads += Number(request.url().includes('/comments?'))));
    page.network.cut();
    await page.getByText('Reconnecting…').waitFor();
    for (const [index, text] of written.slice(1).entries()) {
      await post('Bob', text);
      await untilListed(index + 2);
    }
    page.network.restore();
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
    await box(page).fill('Still');
    await setToken(tokenOf('Ann', { name: 'Nan' }));
    await page.locator('.writing .avatar', { hasText: 'N' }).waitFor();
    await page.keyboard.type(' typing');
    expect(await box(page).inputValue()).toBe('Still typing');
    await setToken(tokenOf('Bob', { exp: 1 }));
    await page.getByText('Your sign-in has run out.').waitFor();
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

describe('pictures, own fields and search', () => {
  /** The site's function reports half, and then waits until the test lets a file of that name go on or fail. */
  const giveUpload = (page) =>
    page.evaluate(() => {
      window.uploads = {};
      document.querySelector('hubbub-comments').upload = async (file, { onProgress }) => {
        onProgress(0.5);
        await new Promise((finish, fail) => (window.uploads[file.name] = { finish, fail }));
        return (await fetch('/upload', { method: 'POST', body: file })).text();
      };
    });
  async function endUpload(page, name, how = 'finish') {
    await page
      .getByRole('progressbar', { name: `Uploading ${name}` })
      .and(page.locator('[value="0.5"]'))
      .waitFor();
    await page.evaluate(([name, how]) => window.uploads[name][how](), [name, how]);
  }
  async function drawPicture(page, name, width, height) {
    const address = await page.evaluate(
      (size) => {
        const canvas = Object.assign(document.createElement('canvas'), size);
        const pen = canvas.getContext('2d');
        pen.fillStyle = `hsl(${size.width} 45% 60%)`;
        pen.fillRect(0, 0, size.width, size.height);
        pen.fillStyle = '#fff8';
        pen.arc(size.width / 2, size.height / 2, size.height / 4, 0, 7);
        pen.fill();
        return canvas.toDataURL();
      },
      { width, height },
    );
    return { name, mimeType: 'image/png', buffer: Buffer.from(address.split(',')[1], 'base64') };
  }
  const paste = (page, { name, buffer }) =>
    box(page).evaluate(
      (field, [name, bytes]) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], name, { type: 'image/png' }));
        field.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
      },
      [name, [...buffer]],
    );
  const shownIds = (page) => page.locator('article').evaluateAll((all) => all.map(({ dataset }) => dataset.id));

  test('pictures are chosen or pasted, keep their order and outlast a reload, and can be edited away', async () => {
    const { open, own } = topic();
    const page = await open({ as: 'Ann' });
    expect(await button(page, 'Add pictures').count()).toBe(0);
    await giveUpload(page);
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Add pictures').click()]);
    const notes = { name: 'notes.png', mimeType: 'image/png', buffer: Buffer.from('Not a picture') };
    await chooser.setFiles([await drawPicture(page, 'wide.png', 800, 400), notes]);
    await paste(page, await drawPicture(page, 'tall.png', 150, 600));
    await endUpload(page, 'tall.png', 'fail');
    await expectTexts(page.getByRole('alert'), [
      "This file isn't a picture that can be shown.",
      "It couldn't be uploaded.",
    ]);
    expect(await page.locator('.thumb canvas').count()).toBe(2);
    await box(page).fill('Two pots');
    expect(await button(page, 'Post').isDisabled()).toBe(true);
    await expectPresentable(page, 'uploading');

    await button(page, 'Remove notes.png').click();
    await button(page, 'Try again').click();
    await Promise.all([page.waitForResponse('**/upload'), endUpload(page, 'tall.png')]);
    await endUpload(page, 'wide.png');
    await page.getByRole('textbox', { name: 'Picture 2' }).fill('A tall pot');
    await page.reload();
    await page.getByRole('img', { name: 'Picture 2' }).waitFor();
    await expectPresentable(page, 'uploaded');
    await button(page, 'Post').click();
    await row(page, 'Awaiting review').getByRole('img', { name: 'A tall pot' }).waitFor();
    await expectPresentable(page, 'pictures');
    const [{ id, attachments }] = await own('Ann', 1);
    expect(attachments).toMatchObject([
      { width: 800, height: 400 },
      { width: 150, height: 600, alt: 'A tall pot' },
    ]);

    await choose(row(page, 'Two pots'), 'Edit');
    for (const number of [2, 1]) await button(page, `Remove Picture ${number}`).click();
    await button(page, 'Save').click();
    await row(page, 'Two pots').getByText('edited').waitFor();
    expect([await shownIds(page), await page.locator('article img').count()]).toEqual([[id], 0]);
  });

  test('a picture has its room before it has loaded, and keeps it if it never does', async () => {
    const { open, target, post, untilListed } = topic();
    const page = await open({ lang: 'zh-CN' }, 'sort="old"');
    const { buffer } = await drawPicture(page, 'a.png', 640, 480);
    const url = origin() + (await (await fetch(`${origin()}/upload`, { method: 'POST', body: buffer })).text());
    const picture = { url, width: 640, height: 480 };
    for (const attachments of [[picture], [{ ...picture, url: `${origin()}/pictures/none` }], Array(4).fill(picture)]) {
      await decide('approve', (await write('POST', `/v1/targets/${target}/comments`, 'Bob', { attachments })).id);
    }
    await post('Cy', '好看');
    await untilListed(4);
    const loading = gate();
    await page.route('**/pictures/*', (route) => loading.opened.then(() => route.fallback()));
    await page.reload({ waitUntil: 'commit' });
    const before = await row(page, '好看').boundingBox();
    loading.open();
    const widths = () =>
      page.locator('.pictures img').evaluateAll((all) => all.map((img) => img.complete && img.naturalWidth));
    await eventually(async () => expect(await widths()).toEqual([640, 0, 640, 640, 640, 640]));
    expect(await row(page, '好看').boundingBox()).toEqual(before);
    expect(await page.locator('.pictures a').first().boundingBox()).toMatchObject({ width: 320, height: 240 });
    await expectPresentable(page, 'pictures-zh');
  });

  test("the site's own fields go with a comment as they were when it was posted, and come back to be drawn", async () => {
    const { open, listed } = topic();
    const page = await open({ as: 'Ann' });
    await page.evaluate(() => {
      window.moment = { atSeconds: 75 };
      const renderData = ({ atSeconds }) => `<b>At ${atSeconds} s</b>`;
      Object.assign(document.querySelector('hubbub-comments'), { data: () => window.moment, renderData });
    });
    const restore = page.network.dropRequests(POSTS);
    await send(page, 'Watch the lid');
    await page.getByText('Not sent yet').waitFor();
    await page.evaluate(() => (window.moment.atSeconds = 'late'));
    restore();
    await row(page, 'just now').getByText('<b>At 75 s</b>').waitFor();
    await eventually(async () => expect(await listed()).toMatchObject([{ data: { atSeconds: 75 } }]));
    await send(page, 'Again');
    await expectTexts(page.getByRole('alert'), [expect.stringContaining("added details that can't be accepted")]);
    await expectPresentable(page, 'own-fields');
  });

  test.each([
    ['en', 'oolong', ['Which tea?', 'Oolong, always', 'Coffee'], 'Search comments', 'Show in its thread'],
    ['zh-CN', '乌龙', ['喝什么茶？', '当然是乌龙茶', '咖啡'], '搜索评论', '查看上下文'],
  ])('a search in %s finds a reply, and leads to its thread', async (lang, word, written, search, show) => {
    const { open, post, untilListed } = topic();
    await topic().post('Bob', `${word} elsewhere`);
    await post('Cy', written[1], await post('Bob', written[0]));
    await post('Bob', written[2]);
    await untilListed(3);
    await eventually(async () =>
      expect((await hubbub.first.get(`/v1/comments/search?q=${written[2]}`)).body.items).toHaveLength(1),
    );
    const page = await open({ as: 'Ann', lang });
    await box(page).fill('Unfinished');
    await button(page, search).click();
    page.network.answer(/search/, 500, {}, 1);
    await page.keyboard.type(word);
    await page.keyboard.press('Enter');
    await page.locator('.results .failure button').click();
    await expectTexts(texts(page), [written[1]]);
    await expectPresentable(page, `search-${lang}`);
    await button(page, show).click();
    await expectTexts(page.locator('.linked:focus .text'), [written[1]]);
    expect(await box(page).inputValue()).toBe('Unfinished');

    await button(page, search).click();
    await page.keyboard.type('zzz');
    await page.keyboard.press('Enter');
    await page.getByRole('status').getByText('“zzz”').waitFor();
    await page.keyboard.press('Escape');
    await row(page, written[2]).waitFor();
  });
});
