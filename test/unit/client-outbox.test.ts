// Tabs over one localStorage, against a server that loses requests and answers.
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { HubbubError } from '../../web/client/errors.ts';
import { Drafts } from '../../web/shared/drafts.ts';
import { forgetUser } from '../../web/shared/kept.ts';
import { Outbox } from '../../web/shared/outbox.ts';

const ann = { app: 'chat', server: 'https://hubbub.example', user: 'ann' };
const forever = () => new AbortController().signal;

function openBrowser({ isFull = false } = {}) {
  const window = new EventTarget();
  const tell = (key, newValue) =>
    setTimeout(() => window.dispatchEvent(Object.assign(new Event('storage'), { key, newValue })), 3);
  const storage = Object.create({
    getItem: (key) => storage[key] ?? null,
    setItem(key, text) {
      if (isFull) throw new Error('The quota is used up.');
      storage[key] = text;
      tell(key, text);
    },
    removeItem: (key) => key in storage && delete storage[key] && tell(key, null),
  });
  vi.stubGlobal('localStorage', storage);
  vi.stubGlobal('addEventListener', window.addEventListener.bind(window));
  return storage;
}

/** Each fate is that of the next request. */
function startServer(fates = []) {
  const applied = new Map();
  const outcome = async (eventId) =>
    applied.get(eventId) === undefined
      ? { eventId, status: 'rejected', error: { code: 'no', message: 'No.' } }
      : { eventId, status: 'applied' };
  const travel = (durationMs) => new Promise((resolve) => setTimeout(resolve, durationMs));
  async function write({ content }, { idempotencyKey: eventId }) {
    const { fate = 'arrives', delayMs = 0 } = fates.shift() ?? {};
    await travel(delayMs);
    if (fate === 'arrives' || fate === 'answerLost') applied.set(eventId, content.text);
    await travel(delayMs);
    if (fate === 'arrives' || fate === 'rejected') return { eventId, outcome: () => outcome(eventId) };
    if (typeof fate === 'number') throw new HubbubError('refused', 'Refused.', { status: fate });
    throw new HubbubError('unreachable', 'Lost.');
  }
  return { texts: () => [...applied.values()], courier: { client: { outcome }, write } };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

test('through losses, reloads and a second tab, every message arrives once and in order', async () => {
  const fate = fc.constantFrom('arrives', 'requestLost', 'answerLost', 503, 401, 429);
  const fates = fc.array(fc.record({ fate, delayMs: fc.nat(4000) }), { maxLength: 25 });
  const step = fc.record({ tab: fc.nat(1), act: fc.constantFrom('write', 'write', 'reload'), thenMs: fc.nat(3000) });
  const check = async (fates, steps) => {
    const storage = openBrowser();
    const server = startServer([...fates]);
    const openTab = (page = new AbortController()) => ({ page, outbox: new Outbox(ann, page.signal, server.courier) });
    const tabs = [openTab(), openTab()];
    const written = [];
    for (const { tab, act, thenMs } of steps) {
      if (act === 'write') {
        // Texts repeat, since equal texts are still two messages.
        written.push(`text ${written.length % 3}`);
        tabs[tab].outbox.add('here', { text: written.at(-1) });
      } else {
        tabs[tab].page.abort();
        tabs[tab] = openTab();
      }
      await vi.advanceTimersByTimeAsync(thenMs);
    }
    tabs[0].page.abort();
    await vi.runAllTimersAsync();
    expect(server.texts()).toEqual(written);
    expect(Object.keys(storage)).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(fates, fc.array(step, { maxLength: 10 }), check), { seed: 1, numRuns: 150 });
});

test.each([422, 'rejected'])('a refusal (%s) is kept with its reason, and holds up no other message', async (fate) => {
  openBrowser();
  const server = startServer([{ fate }]);
  const page = new AbortController();
  const outbox = new Outbox(ann, page.signal, server.courier);
  for (const text of ['one', 'two']) outbox.add('here', { text });
  await vi.runAllTimersAsync();
  page.abort();
  const reloaded = new Outbox(ann, forever(), server.courier);
  await vi.runAllTimersAsync();
  expect(reloaded.messages).toMatchObject([
    { content: { text: 'one' }, isRefused: true, error: { code: expect.any(String) } },
  ]);
  expect(server.texts()).toEqual(['two']);
  reloaded.retry(reloaded.messages[0]);
  await vi.runAllTimersAsync();
  expect([server.texts(), reloaded.messages]).toEqual([['two', 'one'], []]);
});

test('without room in the storage, messages are still sent', async () => {
  openBrowser({ isFull: true });
  const server = startServer([{ fate: 'answerLost' }]);
  const outbox = new Outbox(ann, forever(), server.courier);
  for (const text of ['one', 'two']) outbox.add('here', { text });
  await vi.runAllTimersAsync();
  expect([server.texts(), outbox.messages]).toEqual([['one', 'two'], []]);
});

test("a draft is its user's alone, until it is forgotten or 30 days old", () => {
  const storage = openBrowser();
  const bob = { ...ann, user: 'bob' };
  new Drafts(ann, forever()).set('here', { text: 'Mine' });
  expect(new Drafts(bob, forever()).names()).toEqual([]);
  new Drafts(bob, forever()).set('here', { text: 'His' });
  expect(new Drafts(ann, forever()).get('here')).toEqual({ text: 'Mine' });
  forgetUser(ann);
  expect([ann, bob].map((owner) => new Drafts(owner, forever()).names())).toEqual([[], ['here']]);
  vi.setSystemTime(Date.now() + 30 * 86_400_000);
  expect([new Drafts(ann, forever()).names(), Object.keys(storage)]).toEqual([[], []]);
});
