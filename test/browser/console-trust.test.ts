// The console when people slip, work side by side, or lose their connection.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { afterAll, describe, expect, test } from 'vitest';
import { button, expectTexts, tokenOf } from '../support/browser.ts';
import { comment, confirm, expectLooks, link, MARKUP, staff, useConsole } from '../support/console.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { lossyProxyForTest } from '../support/lossy-proxy.ts';

const PICTURE = `<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300">
  <path d="M0 0h400v300H0z" fill="#7ab"/><circle cx="200" cy="150" r="90" fill="#fc4"/></svg>`;
const pictures = createServer((_, response) =>
  response.writeHead(200, { 'content-type': 'image/svg+xml' }).end(PICTURE),
);
await once(pictures.listen(0, '127.0.0.1'), 'listening');
afterAll(() => pictures.close().closeAllConnections());
const pictureHost = `http://127.0.0.1:${pictures.address().port}`;

const { hubbub, open, write, post, ask, admin, walk } = useConsole(() => ({
  guests: true,
  comments: { attachments: { hosts: [pictureHost] } },
}));

const moderate = (method, path, body?) => write(method, `/v1/moderation/${path}`, 'Mo', body, { roles: ['moderator'] });
const moderated = async (path) =>
  (await hubbub.first.get(`/v1/moderation/${path}`, { token: staff('admin') })).body.items;
const fail = (key, count = 1) =>
  Promise.all(Array.from({ length: count }, () => ask('ledger', key, 'misbehave', { how: 'throw' })));
const lettersOf = (key) => walk(`dead-letters?key=${key}`);
const signInScreen = (page) => page.getByText('Sign in to the console').waitFor();
const oldNotice = (page) => page.getByRole('alert').filter({ hasText: 'Out of date' });

async function openThroughProxy(path, token) {
  const proxy = await lossyProxyForTest(hubbub.first.url);
  return { proxy, page: await open(path, token, proxy.url) };
}

describe('signing out', () => {
  test('reaches a tab that was on another page, which then signs nobody in again', async () => {
    const here = await open('/api', staff('admin'));
    await button(here, 'Sign out').waitFor();
    const there = await here.context().newPage();
    await there.goto(`${hubbub.first.url}/console/api`);
    await link(there, '/openapi.json').click();
    await there.waitForURL('**/openapi.json');
    await button(here, 'Sign out').click();
    await there.goBack();
    await signInScreen(there);
    await here.reload();
    await signInScreen(here);
    for (const page of [here, there])
      expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain('eyJ');
  });

  test('by expiry leaves no payload, dialog or address for the next user', async () => {
    const key = unique('secret');
    await fail(key);
    const [{ id }] = await lettersOf(key);
    const { proxy, page } = await openThroughProxy(`/dead-letters?id=${id}`, staff('admin'));
    await button(page, 'Discard').click();
    await page.getByRole('dialog').waitFor();
    // The tab must find out by itself, since no 401 reaches it.
    proxy.cut();
    await page.clock.setFixedTime(Date.now() + 400 * 86_400_000);
    await page.getByText('Your sign-in has expired.').waitFor();
    proxy.restore();
    await page.getByLabel('Token').fill(tokenOf('Pat', { roles: ['admin'] }));
    await page.keyboard.press('Enter');
    await button(page, 'Discard all').waitFor();
    expect(await page.locator('dialog, pre').count()).toBe(0);
  });
});

describe('acting on rows', () => {
  /** The second click comes 300 ms after the next row has moved up. The page times it, so load cannot delay it. */
  async function clickTwice(page, name) {
    const first = await button(page, name).first().elementHandle();
    await first.click({ trial: true });
    const second = first.evaluate(async (element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      while (element.isConnected) await new Promise(requestAnimationFrame);
      await new Promise((resolve) => setTimeout(resolve, 300));
      const hit = document.elementFromPoint(x + width / 2, y + height / 2);
      hit.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, detail: 1 }));
      return hit.textContent;
    });
    await first.click();
    expect(await second).toBe(name);
  }

  test('a double click approves one comment, and redrives one dead letter', async () => {
    const [target, key] = [unique(), unique()];
    const held = [await post(target, 'Ann', 'casino one'), await post(target, 'Bo', 'casino two')];
    await fail(key, 2);
    const { proxy, page } = await openThroughProxy('/queue', staff('admin'));
    await comment(page, 'casino two').waitFor();
    await clickTwice(page, 'Approve');
    await button(page, 'Hide').click();
    await page.getByText('Nothing waits for you').waitFor();
    expect(proxy.seen.filter((line) => line.endsWith('/approve'))).toEqual([
      `POST /v1/moderation/comments/${held[0].id}/approve`,
    ]);

    await page.goto(`${proxy.url}/console/dead-letters?key=${key}`);
    await clickTwice(page, 'Redrive');
    await button(page, 'Discard all').click();
    expect(proxy.seen.filter((line) => line.endsWith('/redrive'))).toHaveLength(1);
  });

  test('"Discard all" says how many, and spares a letter that came meanwhile', async () => {
    const key = unique();
    await fail(key, 2);
    const page = await open(`/dead-letters?key=${key}`, staff('admin'));
    await button(page, 'Discard all').click();
    await page.getByRole('dialog', { name: 'Discard 2 dead letters?' }).waitFor();
    await fail(key);
    const unseen = (await lettersOf(key)).at(-1);
    await confirm(page, 'Discard');
    await page.getByText('Discarded 2 dead letters.').waitFor();
    expect(await lettersOf(key)).toEqual([unseen]);
  });

  test('an effect whose failure was handled is repeated only by itself, after a question', async () => {
    const key = unique();
    await fail(key);
    await ask('errand', key, 'call', { effect: 'hasty', texts: ['pay'] });
    await eventually(async () => expect(await lettersOf(key)).toHaveLength(2));
    const effect = (await lettersOf(key)).at(-1);
    const page = await open(`/dead-letters?key=${key}`, staff('admin'));
    const row = page.getByRole('row', { name: 'failed handler has run' });
    await button(page, 'Redrive all').click();
    await page.getByRole('dialog', { name: 'Redrive 1 dead letter?' }).getByText('leaves out 1 effect').waitFor();
    await confirm(page, 'Redrive');
    await page.getByText('Redrove 1 dead letter.').waitFor();
    await button(row, 'Redrive').click();
    await page.getByRole('dialog', { name: 'Call hasty again?' }).waitFor();
    await expectLooks(page, 'handled');
    expect(await lettersOf(key)).toContainEqual(effect);
    await confirm(page, 'Call again');
    await eventually(async () => expect(await lettersOf(key)).not.toContainEqual(effect));
  });

  test('emptying the second page leads back to the first', async () => {
    const key = unique();
    await fail(key, 51);
    const page = await open(`/dead-letters?key=${key}`, staff('admin'));
    await button(page, 'Next').click();
    await page.getByText('Page 2').waitFor();
    await button(page, 'Discard').click();
    await confirm(page, 'Discard');
    await eventually(async () => expect(await page.locator('tbody tr').count()).toBe(50));
    expect(await page.getByText('Page 2').count()).toBe(0);
  });

  test('a failure is shown at its row, in plain words, and covers nothing', async () => {
    const key = 'long-key-'.repeat(40);
    await ask('errand', key, 'call', { effect: `no_such_effect_${'x'.repeat(300)}`, texts: ['a'] });
    const { proxy, page } = await openThroughProxy(`/dead-letters?key=${key}`, staff('admin'));
    proxy.dropRequests(/^POST/);
    await button(page, 'Redrive').click();
    await expectTexts(page.locator('tbody').getByRole('alert'), [
      'Hubbub cannot be reached. This may or may not have been done.',
    ]);
    for (const width of [1280, 1010]) {
      await page.setViewportSize({ width, height: 800 });
      const spilling = await page.locator('tbody td *').evaluateAll((parts) =>
        parts.flatMap((part) => {
          const [own, cell] = [part, part.closest('td')].map((each) => each.getBoundingClientRect());
          return own.width > 0 && (own.left < cell.left - 1 || own.right > cell.right + 1) ? part.outerHTML : [];
        }),
      );
      expect(spilling).toEqual([]);
    }
    await expectLooks(page, 'row-error');

    await page.getByLabel('Code').fill('nonesuch');
    await page.keyboard.press('Enter');
    await page.getByText(/^The code must be one of handler_threw/).waitFor();
  });
});

describe('old data', () => {
  const figures = (page, title) => page.locator('.card', { hasText: title }).locator('.legend dd');

  test('is marked while the server hangs, is gone, or has no database', async () => {
    const { proxy, page } = await openThroughProxy('/overview', staff('admin'));
    await page.locator('.tiles').waitFor();
    const faults = {
      'Hubbub is slow to answer.': () => proxy.hold(/\/v1\//),
      'Hubbub cannot be reached.': () => proxy.dropRequests(/\/v1\//),
      'cannot reach its database': () => proxy.answer(/\/v1\//, 503, { code: 'unavailable' }),
    };
    for (const [words, start] of Object.entries(faults)) {
      await expectTexts(figures(page, 'events in the log'), ['0']);
      const end = start();
      await oldNotice(page).filter({ hasText: words }).waitFor();
      await expectTexts(figures(page, 'Throughput'), ['–', '–', '–']);
      if (words.includes('database')) await expectLooks(page, 'old');
      end();
      await oldNotice(page).waitFor({ state: 'detached' });
    }
  });

  test("does not stand in for a failing projection's latency, or for an actor's entries", async () => {
    const key = unique();
    await ask('ledger', key, 'add', { names: ['rent'], amount: 5 });
    const page = await open(`/actors?type=ledger&key=${key}`, staff('admin'));
    await expectTexts(page.locator('[data-heading=Value]'), ['5']);
    await ask('ledger', key, 'add', { names: ['rent'], amount: 8 });
    await expectTexts(page.locator('[data-heading=Value]'), ['13']);
    await link(page, 'Overview').click();
    await page.getByText('Not counted, since failing: fussy').waitFor();
    await page.getByRole('img', { name: /^Latency.*at most (?!0 ms)/ }).waitFor();
    await expectTexts(figures(page, 'Latency'), ['–', '–']);
    await ask('ledger', key, 'add', { names: ['rent'], amount: 1 });
    await admin('projections/fussy/rebuild', {});
  });
});

describe('moderating', () => {
  test('a ban finds people by name, and queries an unknown id or a shorter time', async () => {
    await write('POST', `/v1/targets/${unique()}/comments`, 'robert7', { text: 'Hello' }, { name: 'Bobby' });
    await eventually(async () => expect(await moderated('people?q=Bobby')).toHaveLength(1));
    const page = await open('/bans', staff('moderator'));
    async function ban(who, time, reason = '') {
      await page.getByLabel('Name or user id').fill(who);
      await page.getByLabel('Reason').fill(reason);
      await page.getByRole('combobox').selectOption({ label: time });
      await button(page, 'Ban').click();
    }
    await ban('nobody-at-all', 'a day');
    await page.getByRole('dialog', { name: 'Ban the unknown id “nobody-at-all”?' }).waitFor();
    await confirm(page, 'Cancel');
    await ban('robert7', 'a day', 'x'.repeat(501));
    await expectTexts(page.locator('form').getByRole('alert'), ['The reason is too long. Keep it to 500 characters.']);
    expect(await page.getByLabel('Reason').getAttribute('aria-invalid')).toBe('true');

    await ban('Bobby', 'good');
    await page.getByLabel('Bobby (robert7)').check();
    await expectLooks(page, 'whom');
    await confirm(page, 'Ban');
    await page.getByRole('row', { name: /Bobby.*For good/ }).waitFor();
    await ban('robert7', 'a day');
    await page.getByText('Bobby (robert7) is banned for good.').waitFor();
    await confirm(page, 'Cancel');
    expect(await moderated('bans')).toMatchObject([{ userId: 'robert7', until: null }]);
  });

  test('a card has what a decision needs, and the audit log says later what was done', async () => {
    const target = encodeURIComponent('https://example.org/tea');
    const root = await post(target, 'Ann-7', 'Which tea is best?');
    const { token } = (await hubbub.first.request('POST', '/v1/guests', { body: { name: 'Ann' } })).body;
    const body = { text: 'The casino serves it', parentId: root.id };
    const reply = await hubbub.first.settle('POST', `/v1/targets/${target}/comments`, { token, body });
    await moderate('PATCH', 'words', { add: { block: ['turnip', 'swede'] } });
    const page = await open('/queue', staff('moderator'));
    const card = comment(page, 'The casino serves it');
    await card.getByText('guest', { exact: true }).waitFor();
    await expectTexts(card.locator('blockquote .text'), ['Which tea is best?']);
    expect(await link(card, 'open the page').getAttribute('href')).toBe(`https://example.org/tea#comment-${reply.id}`);
    await expectLooks(page, 'reply');

    await button(card, 'Hide').click();
    await card.waitFor({ state: 'detached' });
    await button(page.getByRole('status'), 'Ban author').click();
    await confirm(page, 'Ban');
    await page.getByText(/^Banned Ann \(guest:/).waitFor();
    await link(page, 'Audit log').click();
    await page.getByText('added to block: turnip, swede').waitFor();
    await page.getByRole('row', { name: /Banned until.*Ann guest/ }).waitFor();
    await expectLooks(page, 'deeds');
    await link(page.locator('tr', { hasText: 'The casino serves it' }), 'Hid a comment').click();
    await button(comment(page, 'The casino serves it'), 'Approve').waitFor();
  });

  test('pictures are blurred until clicked', async () => {
    const attachments = [MARKUP, 'The sun'].map((alt, index) => ({
      url: `${pictureHost}/${index}`,
      width: 400,
      height: 300,
      alt,
    }));
    await post(unique(), 'Cy', 'Look at these', { attachments });
    const page = await open('/queue', staff('moderator'));
    const card = comment(page, 'Look at these');
    const expectFilters = (filters) =>
      eventually(async () => {
        const found = await card
          .locator('img')
          .evaluateAll((all) => all.map((img) => img.naturalWidth && getComputedStyle(img).filter));
        expect(found).toEqual(filters);
      });
    await expectFilters(['blur(24px)', 'blur(24px)']);
    await expectTexts(card.locator('figcaption'), [MARKUP, 'The sun']);
    await button(card, 'Show picture').last().click();
    await expectFilters(['blur(24px)', 'none']);
    await expectLooks(page, 'pictures');
  });
});

describe('an agent', () => {
  const asAgent = (name, path, body?) => write('POST', path, name, body, { roles: ['agent'] });
  const listed = (page, list, name) =>
    page.getByRole('region', { name: list, exact: true }).getByRole('link', { name });
  const box = (page) => page.getByLabel('Write a reply…');
  const expectTitle = (page, title) => eventually(async () => expect(await page.title()).toBe(`${title} · Hubbub`));

  /** An agent with two chats, of which Ann's is open. */
  async function sitDown() {
    const agent = unique('Olive');
    const chats = [];
    for (const customer of [unique('Ann'), unique('Bo')]) {
      const { id } = await write('POST', '/v1/sessions', customer, {});
      const path = `/v1/sessions/${id}`;
      await asAgent(agent, `${path}/claim`, {});
      chats.push({ id, path, say: (text) => write('POST', `${path}/messages`, customer, { text }), customer });
    }
    const token = tokenOf(agent, { roles: ['agent'] });
    return { ...(await openThroughProxy(`/chats?id=${chats[0].id}`, token)), ann: chats[0], bo: chats[1], token };
  }
  async function send(page, text) {
    await box(page).fill(text);
    await page.keyboard.press('Enter');
  }
  async function switchTo(page, name) {
    await listed(page, 'Mine', name).click();
    await page.getByRole('heading', { name, exact: true }).waitFor();
  }

  test('keeps a draft through another chat, a reload and a takeover, until they sign out', async () => {
    const { page, ann } = await sitDown();
    await box(page).fill('Half a thought');
    await switchTo(page, 'Bo');
    expect(await box(page).inputValue()).toBe('');
    await page.reload();
    await listed(page, 'Mine', /Ann.*Draft/).waitFor();

    await asAgent('Quinn', `${ann.path}/claim`, { force: true });
    await page.getByText('Quinn took over your chat with Ann.').waitFor();
    await expectTitle(page, '(1) Chats');
    await listed(page, 'No longer mine', /Ann.*Taken over/).click();
    await page.getByRole('log').getByText('Quinn took over this chat').waitFor();
    await page.getByText('This chat is with Quinn now').waitFor();
    expect(await box(page).inputValue()).toBe('Half a thought');
    await expectTitle(page, 'Chats');
    await expectLooks(page, 'taken-over');

    await button(page, 'Sign out').click();
    await page.getByText('You have unsent text in 1 chat.').waitFor();
    await confirm(page, 'Sign out');
    await signInScreen(page);
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain('Half a thought');
  });

  test('has replies sent once and in order through lost answers, and gets a refused one back', async () => {
    const { proxy, page, ann, bo } = await sitDown();
    const mend = proxy.dropAnswers(/^POST .*\/messages/);
    for (const text of ['one', 'two']) await send(page, text);
    await page.getByText('Still trying. Hubbub cannot be reached.').last().waitFor();
    await switchTo(page, 'Bo');
    await page.reload();
    mend();
    await switchTo(page, 'Ann');
    await expectTexts(page.locator('.message.agent .text'), ['one', 'two']);
    await expectTexts(page.locator('.unsent'), []);

    const release = proxy.hold(/^POST .*\/messages/);
    await send(page, 'Too late');
    await switchTo(page, 'Bo');
    await write('POST', `${ann.path}/close`, ann.customer);
    release();
    await bo.say('Hello?');
    await listed(page, 'No longer mine', /Ann.*Not sent/).click();
    await expectTexts(page.locator('.unsent').getByRole('alert'), ['This chat is closed.']);
    await expectLooks(page, 'refused-reply');
    await button(page, 'Edit').click();
    expect(await box(page).inputValue()).toBe('Too late');
  });

  test('sees that a customer wrote in another chat, on any screen and after an outage', async () => {
    const { proxy, page, ann, bo } = await sitDown();
    await box(page).waitFor();
    await ann.say('I am in sight');
    await page.getByText('I am in sight').waitFor();
    await bo.say('Are you there?');
    await listed(page, 'Mine', /Bo.*Unread/).waitFor();
    await expectTitle(page, '(1) Chats');
    await expectLooks(page, 'unread');
    await switchTo(page, 'Bo');
    await expectTitle(page, 'Chats');

    await link(page, 'Not understood').click();
    proxy.cut();
    await ann.say('One last thing');
    await write('POST', `${ann.path}/close`, ann.customer);
    proxy.restore();
    await expectTitle(page, '(1) Not understood');
    await link(page, 'Chats 1 with news').click();
    await listed(page, 'No longer mine', /Ann.*Unread/).click();
    await page.getByText('One last thing').waitFor();
    await expectTitle(page, 'Chats');
  });

  test('sees what the bot did not understand, most frequent first, and downloads it', async () => {
    const formula = '=1+1 zebra quartz';
    for (const text of [MARKUP, formula, formula]) {
      const customer = unique();
      const { id } = await write('POST', '/v1/sessions', customer, {});
      await write('POST', `/v1/sessions/${id}/messages`, customer, { text });
    }
    await eventually(async () => {
      const { items } = (await hubbub.first.get('/v1/support/misunderstood', { token: staff('agent') })).body;
      expect(items.map(({ count }) => count)).toEqual([2, 1]);
    });
    const page = await open('/misunderstood', staff('agent'));
    await expectTexts(page.locator('td:not([data-heading=Latest])'), ['2', formula, '1', MARKUP]);
    await expectLooks(page, 'misunderstood');
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()]);
    const served = await hubbub.first.get('/v1/support/misunderstood.csv', { token: staff('agent') });
    expect(served.body).toContain('zebra quartz');
    expect((await readFile(await download.path(), 'utf8')).replace(/^\uFEFF/, '')).toBe(served.body);
  });
});
