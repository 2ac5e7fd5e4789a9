import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { packParcel } from '../../platform/redis/parcel.ts';
import type { SharedTier } from '../../platform/redis/shared-tier.ts';

export const write = (key: string, version: number, text: string, ttlMs = 60_000) => ({
  key,
  version,
  value: Buffer.from(text),
  ttlMs,
});

/** `open` gives a tier with nothing in it. */
export function describeSharedContract(name: string, open: () => Promise<SharedTier>) {
  describe(`${name} keeps the contract of a shared tier`, () => {
    let tier: SharedTier;
    const heard: string[] = [];
    const listener = (label: string) => (payload: Buffer) => heard.push(`${label}:${payload}`);
    beforeEach(async () => {
      tier = await open();
      heard.length = 0;
    });
    afterEach(() => tier.close());

    test('answers for each key, and holds what was put only if it is enabled', async () => {
      const { cache } = tier;
      await cache.put([]);
      expect([await cache.get([]), await cache.has([])]).toEqual([[], []]);
      await cache.put([write('b', 2, 'two')]);
      const held = cache.enabled ? { version: 2, value: Buffer.from('two') } : undefined;
      expect(await cache.get(['a', 'b', 'c'])).toEqual([undefined, held, undefined]);
      expect(await cache.has(['a', 'b', 'c'])).toEqual([false, cache.enabled, false]);
    });

    test('does not reject or throw once closed', async () => {
      await tier.close();
      await tier.cache.put([write('a', 1, 'one')]);
      expect([await tier.cache.get(['a']), await tier.cache.has(['a'])]).toEqual([[undefined], [false]]);
      tier.bus.subscribe('news', listener('a'))();
      tier.bus.publish('news', Buffer.from('1'));
    });

    test('the listeners of a topic hear it at once, until they unsubscribe', () => {
      const twice = listener('a');
      const unsubscribe = tier.bus.subscribe('news', twice);
      tier.bus.subscribe('news', twice);
      tier.bus.subscribe('sport', listener('b'));
      tier.bus.publish('news', Buffer.from('1'));
      unsubscribe();
      unsubscribe();
      tier.bus.publish('news', Buffer.from('2'));
      expect(heard).toEqual(['a:1', 'a:1', 'a:2']);
    });

    test("each of a parcel's messages goes to its own topic", () => {
      tier.bus.subscribe('news:茶', listener('a'));
      tier.bus.subscribe('sport', listener('b'));
      const messages = Object.entries({ sport: '', other: '2', 'news:茶': '3' });
      tier.bus.publishParcel(packParcel(messages.map(([topic, text]) => [topic, Buffer.from(text)])));
      expect(heard).toEqual(['b:', 'a:3']);
    });

    test('a listener that throws harms neither the publisher nor the others', () => {
      tier.bus.subscribe('news', () => {
        throw new Error('Broken.');
      });
      tier.bus.subscribe('news', listener('a'));
      tier.bus.publish('news', Buffer.from('1'));
      expect(heard).toEqual(['a:1']);
    });

    test('a listener that is added or removed during a delivery does not get it', () => {
      tier.bus.subscribe('news', () => {
        unsubscribe();
        tier.bus.subscribe('news', listener('added'));
      });
      const unsubscribe = tier.bus.subscribe('news', listener('removed'));
      tier.bus.publish('news', Buffer.from('1'));
      expect(heard).toEqual([]);
    });
  });
}
