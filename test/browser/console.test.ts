import { fastify } from 'fastify';
import { openHubbub } from 'hubbub/fastify';
import { expect, onTestFinished, test } from 'vitest';
import { button, expectTexts } from '../support/browser.ts';
import { comment, confirm, expectLooks, link, MARKUP, staff, useConsole } from '../support/console.ts';
import { temporaryFolder } from '../support/databases.ts';
import { eventually, tokenFor, unique } from '../support/hubbub.ts';

const { hubbub, newPage, open, write, post, admin } = useConsole();

const OPERATIONS = ['Overview', 'Actors', 'Events', 'Dead letters', 'Projections'];
const MODERATION = ['Queue', 'Search', 'Bans', 'Word lists', 'Audit log'];
const screens = (page) => page.locator('nav a');
const tryPost = (as, text) => hubbub.first.request('POST', `/v1/targets/${unique()}/comments`, { as, body: { text } });
const listed = async (target) =>
  (await hubbub.first.get(`/v1/targets/${target}/comments?sort=old`)).body.items.map(({ text }) => text);

test("a newcomer's minute: the link, a comment in two tabs, the bot, and the events", async () => {
  const page = await open('', staff('admin', 'moderator', 'agent'));
  await link(page, 'Open the playground').waitFor();
  expect(page.url()).toBe(`${hubbub.first.url}/console`);
  await link(page, 'Open the playground').click();
  const [second] = await Promise.all([page.context().waitForEvent('page'), link(page, 'Open a second tab').click()]);
  await second.locator('hubbub-comments .list').waitFor({ state: 'attached' });

  await page.bringToFront();
  await page.locator('hubbub-comments').getByRole('textbox').fill('Hello from the first tab!');
  await button(page, 'Post').click();
  await expectTexts(second.locator('hubbub-comments article .text'), ['Hello from the first tab!']);
  await second.close();
  await page.locator('hubbub-chat').getByRole('textbox').fill('Hello');
  await page.keyboard.press('Enter');
  await page.locator('hubbub-chat').getByText('You can ask for a person at any time').waitFor();
  for (const kind of ['comment.added', 'chat.reply']) await page.locator('.flow').getByText(kind).first().waitFor();
  await page.getByRole('img', { name: /^Throughput.*at most (?!0$)/ }).waitFor();
  await expectLooks(page, 'playground');

  const eventId = await page.locator('.flow a').last().textContent();
  await page.locator('.flow a').last().click();
  await expectTexts(page.locator('.timeline strong'), ['Accepted', 'Applied']);
  await link(page, 'Events').click();
  await page.getByLabel('Event id').fill(eventId.slice(0, 12));
  await page.keyboard.press('Enter');
  await expectTexts(page.locator('.timeline strong'), ['Accepted', 'Applied']);
  await link(page, 'Overview').click();
  await page.getByRole('img', { name: /^Latency.*at most (?!0 ms)/ }).waitFor();
  await expectTexts(page.locator('.partitions code'), Array(16).fill((await admin('status')).nodes[0].name));
  await expectLooks(page, 'overview');
});

test('a pasted token signs in by keyboard, its roles choose the screens, and signing out forgets it', async () => {
  const page = await open('/dead-letters');
  async function signIn(token) {
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
  }
  await signIn('hello');
  await page.getByText('That is not a token').waitFor();
  await signIn(`${staff('admin')}x`);
  await page.getByText('is not signed with').waitFor();
  await expectLooks(page, 'sign-in');

  const expected = [
    [['moderator'], [...MODERATION, 'Playground', 'API']],
    [['agent'], ['Chats', 'Not understood', 'Playground', 'API']],
    [[], ['API']],
  ];
  for (const [roles, titles] of expected) {
    await signIn(`Bearer ${staff(...roles)} `);
    await expectTexts(screens(page), titles);
    await page.getByText('Your roles do not open this screen').waitFor();
    await button(page, 'Sign out').click();
  }
  await page.reload();
  await signIn(staff('admin'));
  await expectTexts(screens(page), [...OPERATIONS, ...MODERATION, 'Not understood', 'Playground', 'API']);
  await page.reload();
  await page.locator('h1:focus', { hasText: 'Dead letters' }).waitFor();
  await page.setViewportSize({ width: 360, height: 720 });
  await button(page, 'Menu').click();
  await link(page, 'Bans').click();
  await page.getByText('Nobody is banned').waitFor();

  const expired = tokenFor('Olive', { roles: ['admin'], exp: 1 });
  await page.route('**/v1/**', (route) => route.continue({ headers: { authorization: `Bearer ${expired}` } }));
  await page.getByText('Your sign-in has expired.').waitFor();
});

test('screens of features that the app lacks are left out', async () => {
  const page = await newPage();
  await page.route('**/v1/console', async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), features: ['ledger'] } }),
  );
  await page.goto(`${hubbub.first.url}/console#token=${staff('admin', 'moderator', 'agent')}`);
  await expectTexts(screens(page), [...OPERATIONS, 'API']);
});

test('a moderator approves a held comment, reads a report, and hides in bulk', async () => {
  const target = unique('video');
  const page = await open('', staff('moderator'));
  const held = `We met at the casino in Lisbon. ${MARKUP}`;
  await post(target, 'Ann-1', held);
  await post(target, 'Bo-1', 'Best casino bonus at https://example.com/win');
  const rude = await post(target, 'Cy-1', 'Nobody asked for your opinion.');
  await write('POST', `/v1/comments/${rude.id}/reports`, 'Di-1', { reason: 'Rude to others' });
  await page.getByText('1 report').click();
  await page.getByText('Rude to others').waitFor();
  expect(await comment(page, 'Lisbon').locator('.text').textContent()).toBe(held);
  await expectLooks(page, 'queue');

  await button(comment(page, 'Lisbon'), 'Approve').click();
  await comment(page, 'Lisbon').waitFor({ state: 'detached' });
  await page.getByLabel('Select all').check();
  await button(page, 'Hide 2').click();
  await page.getByText('Nothing waits for you').waitFor();
  await eventually(async () => expect(await listed(target)).toEqual([held]));

  await link(page, 'Search').click();
  await page.getByLabel('Words').fill('casino');
  await page.keyboard.press('Enter');
  await expectTexts(page.locator('.comment .badge'), ['hidden', 'visible']);
  await expectLooks(page, 'search');
  await button(page, 'Hide all matches').click();
  await button(page.getByRole('dialog'), 'Hide all').click();
  await page.getByText('The removal is done: 1 comment found.').waitFor();
  await eventually(async () => expect(await listed(target)).toEqual([]));
  await link(page, 'Audit log').click();
  await page.getByText('Hid all matches').waitFor();
  await expectLooks(page, 'audit');
});

test('bans and word lists take effect, and can be taken back', async () => {
  const expectPost = (as, text, status) =>
    eventually(async () => expect((await tryPost(as, `${text} ${unique()}`)).status).toBe(status));
  const page = await open('/bans', staff('moderator'));
  await page.getByLabel('User id').fill('troll');
  await page.getByLabel('Reason').fill(MARKUP);
  await button(page, 'Ban').click();
  await confirm(page, 'Ban anyway');
  await page.getByRole('cell', { name: MARKUP }).waitFor();
  await expectPost('troll', 'Hello', 403);
  await expectLooks(page, 'bans');
  await button(page, 'Lift the ban on troll').click();
  await page.getByText('Nobody is banned').waitFor();
  await expectPost('troll', 'Hello', 202);

  await link(page, 'Word lists').click();
  await page.getByLabel('Find or add words to block').fill('turnip, swede\n赌博');
  await page.keyboard.press('Enter');
  for (const word of ['turnip', 'swede', '赌博']) await button(page, `Remove ${word}`).waitFor();
  await expectPost('ann', 'You turnip', 422);
  await expectLooks(page, 'words');
  await button(page, 'Remove turnip').click();
  await expectPost('ann', 'You turnip', 202);
});

test('a chat is handed to an agent, who claims, answers and closes it', async () => {
  const page = await open('', staff('agent'));
  const { id } = await write('POST', '/v1/sessions', 'Ann-2', { context: { page: '/orders' } });
  const path = `/v1/sessions/${id}`;
  await write('POST', `${path}/messages`, 'Ann-2', { text: 'I want to talk to a human' });
  await page.getByRole('region', { name: 'Waiting' }).getByRole('link', { name: 'Ann' }).click();
  await button(page, 'Claim').click();
  await page.getByRole('region', { name: 'Mine' }).getByRole('link', { name: 'Ann' }).waitFor();
  await page.locator('textarea:focus').fill('Hi Ann, what can I do?');
  await page.keyboard.press('Enter');
  await page.locator('.message.agent').waitFor();
  const { items } = (await hubbub.first.get(`${path}/messages`, { as: 'Ann-2' })).body;
  expect(items.at(-1)).toMatchObject({ from: 'agent', text: 'Hi Ann, what can I do?', author: { name: 'Olive' } });
  await write('POST', `${path}/messages`, 'Ann-2', { text: MARKUP });
  await expectTexts(page.locator('.message.user .text'), ['I want to talk to a human', MARKUP]);
  await expectLooks(page, 'chats');

  await button(page, 'Close').click();
  await expectLooks(page, 'dialog');
  await button(page.getByRole('dialog'), 'Close').click();
  await page.getByText('Closed the chat.').waitFor();
  expect((await hubbub.first.get(path, { as: 'Ann-2' })).body.status).toBe('closed');
});

test('a dead letter is followed to its event and actor, and redriven', async () => {
  const key = unique();
  const traceId = 'ab'.repeat(16);
  const headers = { traceparent: `00-${traceId}-${'cd'.repeat(8)}-01` };
  const send = (message, body) =>
    hubbub.first.settle('POST', `/v1/actors/ledger/${key}/${message}`, { as: 'ann', body, headers });
  const { eventId } = await send('misbehave', { how: 'unless forgiven' });
  await send('note', { text: 'forgiven' });
  await send('add', { names: ['rent'], amount: 5 });
  await send('remind', { name: 'later', inMs: 3_600_000 });
  const page = await open(`/events?id=${eventId}`, staff('admin'));
  await expectTexts(page.locator('.timeline strong'), ['Accepted', 'Failed', 'Kept as a dead letter']);
  expect(await link(page, 'Open the trace in Jaeger').getAttribute('href')).toBe(
    `http://127.0.0.1:16686/trace/${traceId}`,
  );
  await expectLooks(page, 'event');
  await page.getByRole('link', { name: /^Dead letter \d/ }).click();
  await page.getByText('Error: as asked').waitFor();
  await expectLooks(page, 'dead-letter');
  await link(page, `ledger/${key}`).click();
  for (const text of ['"forgiven"', 'rent', '"later"']) await page.getByText(text).first().waitFor();
  await expectLooks(page, 'actor');

  await page.getByRole('navigation').getByText('Dead letters').click();
  await button(page, 'Discard').click();
  await button(page, 'Cancel').click();
  await expectLooks(page, 'dead-letters');
  await button(page, 'Redrive').click();
  await page.getByText('Redrove 1 dead letter.').waitFor();
  await page.getByText('No dead letters').waitFor();
  await eventually(async () =>
    expect(await admin(`events/${eventId}`)).toMatchObject({ status: 'applied', result: 'mended' }),
  );
});

test('a projection is rebuilt and verified', async () => {
  const name = 'supportSessions';
  const before = await admin(`projections/${name}`);
  const page = await open('/projections', staff('admin'));
  const row = page.getByRole('row').filter({ hasText: name });
  await button(page, `Rebuild ${name}`).click();
  await button(page.getByRole('dialog'), 'Rebuild').click();
  await eventually(async () => {
    const shown = await row.locator('[data-heading=Copy]').textContent();
    expect(Number(shown)).toBeGreaterThan(before.liveCopy);
  });
  await page.getByText(`Rebuilt ${name}.`).waitFor();
  await button(page, `Verify ${name}`).click();
  await page.getByText(`Verified ${name}: no drift.`).waitFor();
  await row.getByText('No drift').waitFor();
  for (const verb of ['Rebuilt', 'Verified'])
    await row.getByText(new RegExp(`^${verb} .*\\d\\d:\\d\\d:\\d\\d$`)).waitFor();
  await expectLooks(page, 'projections');
});

test("the API docs list every route, the app's own too, with their fields", async () => {
  const { paths } = (await hubbub.first.get('/openapi.json')).body;
  const page = await open('/api', staff());
  await page.getByText('/v1/actors/ledger/{key}/misbehave').waitFor();
  expect(await page.locator('.operation').count()).toBe(Object.values(paths).flatMap(Object.keys).length);
  await page.getByLabel('Find a route').fill('post targets comments');
  await page.locator('summary', { hasText: '/v1/targets/{target}/comments' }).first().press('Enter');
  for (const text of ['parentId', 'Idempotency-Key', 'Answer 202']) await page.getByText(text).first().waitFor();
  await expectLooks(page, 'api');
});

test("under an app's prefix, the console and the widgets ask for nothing outside it", async () => {
  const mounted = await openHubbub({ env: { HUBBUB_DATA_DIR: temporaryFolder(), HUBBUB_LOG_LEVEL: 'silent' } });
  const app = fastify({ forceCloseConnections: true });
  onTestFinished(() => app.close());
  const strays = [];
  app.setNotFoundHandler(({ url }) => strays.push(url));
  await app.register(mounted.plugin, { prefix: '/talk' });
  const url = `${await app.listen({ host: '127.0.0.1', port: 0 })}/talk`;

  const page = await open('', mounted.node.signToken({ sub: 'olive', roles: ['admin'] }, 600), url);
  await link(page, 'Open the playground').click();
  await page.reload();
  expect(page.url()).toBe(`${url}/console/playground`);
  await page.locator('hubbub-comments').getByRole('textbox').fill('Hello from inside!');
  await button(page, 'Post').click();
  await page.locator('.flow').getByText('comment.added').first().waitFor();
  await link(page, 'API').click();
  await page.getByText('/v1/targets/{target}/comments').first().waitFor();
  expect(strays.filter((path) => path !== '/favicon.ico')).toEqual([]);
});
