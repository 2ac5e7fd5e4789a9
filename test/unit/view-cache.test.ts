import { setImmediate as nextTick } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { defineView } from '../../api/define-view.ts';
import { ViewCache } from '../../ingress/reads/view-cache.ts';
import { noSharedCache } from '../../platform/redis/local-tier.ts';
import { silentLogger } from '../support/databases.ts';

function newCache() {
  vi.useFakeTimers({ toFake: ['performance', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const stored = { version: 1, revision: 0, label: 'first', loadCount: 0 };
  const view = defineView({
    name: 'list',
    channel: () => 'target:t',
    revision: (page) => page.revision,
    load: async (_, requests) => requests.map(() => ({ ...stored, loadCount: ++stored.loadCount })),
  });
  const views = new ViewCache({
    sql: { query: async () => [{ name: 'target:t', version: stored.version }] },
    watch: { peek: () => stored.version, learn() {} },
    ...{ shared: noSharedCache, clock: () => 0, metrics: { total() {} }, maxBytes: 1e6, logger: silentLogger },
  });
  onTestFinished(() => views.stop());
  async function pass(ms) {
    vi.advanceTimersByTime(ms);
    for (let tick = 0; tick < 5; tick++) await nextTick();
  }
  const change = (changes) => Object.assign(stored, changes, { version: stored.version + 1, loadCount: 0 });
  return {
    stored,
    change,
    pass,
    read: (order = 'hot') => views.get(view, order),
    keepFresh: (ms) => views.keepFresh(view, 'hot', ms),
  };
}

test("a busy page's readers do not wait for a refresh, and never get a page from before a removal", async () => {
  const { stored, change, pass, read } = newCache();
  for (let reader = 0; reader < 102; reader++) await read();
  await pass(0);

  change({ label: 'liked' });
  expect([read().value.label, read().value.label, stored.loadCount]).toEqual(['first', 'first', 0]);
  await pass(250);
  expect([read().value.label, stored.loadCount]).toEqual(['liked', 1]);

  change({ label: 'removed', revision: 1 });
  await read('new');
  expect((await read()).value.label).toBe('removed');
});

test('a quiet page never trails, and one that is kept fresh is loaded without a reader until its time is up', async () => {
  const { stored, change, pass, read, keepFresh } = newCache();
  await read();
  change({ label: 'liked' });
  expect((await read()).value.label).toBe('liked');

  keepFresh(300);
  const loadCounts = [];
  for (const ms of [0, 200, 200, 200]) {
    change({});
    await pass(ms);
    loadCounts.push(stored.loadCount);
  }
  expect(loadCounts).toEqual([1, 1, 1, 0]);
});
