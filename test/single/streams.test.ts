import { defineActor, defineConsumer, defineEffect, defineFeature, Type } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import config, { meter, readings } from '../fixtures/meters.ts';
import { eventually } from '../support/hubbub.ts';

const NOW = 1_800_000_000_000;
const TRACE = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00';
const admin = { as: { id: 'root', roles: ['admin'] } };
const upTo = (count) => [...Array(count).keys()];
const reading = (key, count, rest = {}) => ({ key, value: { count }, ...rest });

async function start(changes = {}) {
  const hubbub = await startHubbub({ ...config, ...changes }, { logLevel: 'silent', now: NOW });
  onTestFinished(() => hubbub.close());
  return hubbub;
}
const sunkCounts = async (hubbub) => (await hubbub.sunk('out')).map(({ data }) => data.count);

describe('a consumer', () => {
  test('delivers records in order, under their own times, and without outcomes', async () => {
    const hubbub = await start();
    await hubbub.feed(readings, [
      reading('a', 1, { timestamp: NOW - 5000 }),
      reading('a', 2, { headers: { mode: 'skip' } }),
      { key: 'a', value: null },
      { key: 'a', value: Buffer.from('{"count":3,"unlisted":9007199254740993}'), timestamp: NOW + 5000 },
      reading(new Uint8Array([0, 255]), 4),
      reading(null, 5),
    ]);
    expect(await hubbub.state(meter, 'a')).toMatchObject({ counts: [1, 3], times: [NOW - 5000, NOW] });
    expect((await hubbub.state(meter, '00ff')).counts).toEqual([4]);
    expect((await hubbub.state(meter, 'nobody')).counts).toEqual([5]);
    expect(await hubbub.deadLetters()).toEqual([]);
    expect(await hubbub.sql('select from hubbub.outcomes')).toEqual([]);
  });

  test('keeps bad records as dead letters, which mended code can redrive', async () => {
    const hubbub = await start();
    await hubbub.feed(readings, [
      { key: 'a', value: Buffer.from('7') },
      { key: 'a', value: Buffer.from('seven') },
      { key: 'a', value: Buffer.from('{"count":9007199254740993}') },
      reading('', 1),
      reading('a', 2, { headers: { mode: 'throw' } }),
      reading('a', 3),
    ]);
    expect((await hubbub.deadLetters()).map(({ code, message, error }) => `${message} ${code} ${error}`)).toEqual([
      'readings invalid_payload readings, partition 0, offset 0: value must be object.',
      expect.stringMatching(/^readings undecodable .*offset 1: Its value cannot be decoded/),
      expect.stringMatching(/offset 2: value.count must be within/),
      expect.stringMatching(/offset 3: The actor's key must be a string that is not empty/),
      'readings handler_threw readings, partition 0, offset 4: Not this one.',
    ]);

    const mended = defineConsumer({
      ...{ name: 'readings', topic: 'readings', from: 'earliest', schema: Type.Integer({ maximum: 9 }) },
      decode: (bytes) => Number(/\d+/.exec(String(bytes))?.[0]),
      event: ({ key, value }) => meter.to(key, 'read', { count: value }),
    });
    await hubbub.restart({
      ...config,
      features: [defineFeature({ name: 'meters', actors: [meter], consumers: [mended] })],
    });
    const { body } = await hubbub.post('/v1/admin/dead-letters/redrive', { all: true }, admin);
    expect(body).toMatchObject({ count: 2, keptCount: 3 });
    expect((await hubbub.state(meter, 'a')).counts).toEqual([3, 7, 2]);
  });

  test('applies each record once through crashes, and keeps the mail short', async () => {
    const hubbub = await start({ backlogLimit: 500 });
    let longestMail = 0;
    for (let round = 0; round < 3; round++) {
      const feeding = hubbub.feed(
        readings,
        upTo(200).map((index) => reading('a', round * 200 + index)),
      );
      feeding.catch(() => {});
      await eventually(async () => {
        const [{ count }] = await hubbub.sql('select coalesce(sum(message_count), 0) as count from hubbub.mail');
        longestMail = Math.max(longestMail, count);
        expect((await hubbub.state(meter, 'a'))?.counts.length).toBeGreaterThan(round * 200);
      });
      await hubbub.restart();
    }
    expect((await hubbub.state(meter, 'a')).counts).toEqual(upTo(600));
    expect(longestMail).toBeLessThanOrEqual(110);
    const firstSeen = new Map((await hubbub.sunk('out')).map(({ id, data }) => [id, data.count]));
    expect([...firstSeen.values()]).toEqual(upTo(600));
  });

  test('leaves records in the topic while the effects that they start wait', async () => {
    const caller = defineActor({
      name: 'caller',
      effects: { call: { call: defineEffect({ run: async () => 1 }), done() {} } },
      messages: { read: { schema: Type.Object({}), handle: (context) => context.start('call', {}) } },
    });
    const calls = defineConsumer({
      ...{ name: 'calls', topic: 'calls', from: 'earliest', schema: Type.Object({}) },
      event: ({ key }) => caller.to(key, 'read', {}),
    });
    const features = [defineFeature({ name: 'calls', actors: [caller], consumers: [calls] })];
    const hubbub = await start({ features, sinks: [], backlogLimit: 200 });
    const stub = hubbub.stub('caller.call');
    const feeding = hubbub.feed(
      calls,
      upTo(300).map((index) => reading(`k${index}`, 0)),
    );
    let endedCount = 0;
    // The service answers one call at a time, which is far slower than the topic can be read.
    while (endedCount < 60) {
      const call = await vi.waitUntil(() => stub.calls[endedCount], { timeout: 20_000, interval: 5 });
      call.resolve(1);
      endedCount++;
      await eventually(async () =>
        expect(await hubbub.sql('select from hubbub.effects where id = $1', [call.key])).toEqual([]),
      );
    }
    expect(stub.calls.length - endedCount).toBeLessThan(150);
    await eventually(() => {
      while (endedCount < stub.calls.length) stub.calls[endedCount++].resolve(1);
      expect(endedCount).toBe(300);
    });
    await feeding;
  });

  test('commits nothing of what another reader has taken meanwhile', async () => {
    const hubbub = await start();
    await hubbub.feed(readings, reading('a', 0));
    await hubbub.sql('update hubbub.consumer_positions set next_offset = 3');
    await hubbub.feed(readings, [reading('a', 1), reading('a', 2), reading('a', 3)]);
    expect((await hubbub.state(meter, 'a')).counts).toEqual([0, 3]);
  });

  test('holds back the timers that wait for it, and no others, while it is behind', async () => {
    const hubbub = await start({ backlogLimit: 100 });
    await hubbub.send(meter, 'patient', 'arm', { at: NOW + 1000, waitsForConsumers: true });
    await hubbub.send(meter, 'hasty', 'arm', { at: NOW + 1000, waitsForConsumers: false });
    await eventually(async () => expect(await hubbub.metrics()).toContain('lag_seconds{consumer="readings"} 0'));
    const reconnect = hubbub.cutOff('readings');
    await hubbub.feed(
      readings,
      upTo(200).map((index) => reading('patient', index, { timestamp: NOW + 1 + index * 10 })),
    );
    await hubbub.advance(60_000);
    expect((await hubbub.state(meter, 'hasty')).countsAtAlarm).toBe(0);
    expect((await hubbub.state(meter, 'patient')).countsAtAlarm).toBe(-1);
    await eventually(async () =>
      expect((await hubbub.get('/v1/admin/status', admin)).body.streams[0]).toMatchObject({
        name: 'readings',
        lagSeconds: 60,
        error: expect.stringContaining('cut off'),
      }),
    );
    expect(await hubbub.metrics()).toContain('hubbub_consumer_lag_seconds{consumer="readings"} 60');

    await reconnect();
    expect((await hubbub.state(meter, 'patient')).countsAtAlarm).toBeGreaterThanOrEqual(100);
    await hubbub.send(meter, 'silent', 'arm', { at: hubbub.now + 1000, waitsForConsumers: true });
    await hubbub.advance(1000);
    expect((await hubbub.state(meter, 'silent')).countsAtAlarm).toBe(0);
    expect(await hubbub.metrics()).toContain('hubbub_consumer_failing{consumer="readings"} 0');
  });

  test.each([
    [{ topic: 'no spaces' }, /its topic is "no spaces". Use up to 249/],
    [{ from: undefined }, /Write from: 'earliest'/],
    [{ schema: undefined }, /Add schema/],
    [{ event: async () => {} }, /event is async. Make it synchronous/],
    [{ group: 'mine' }, /"group" is not an option/],
  ])('with %o is refused', (changes, message) => {
    const sound = { name: 'a', topic: 'a', from: 'latest', schema: Type.Unknown(), event() {} };
    expect(() => defineConsumer({ ...sound, ...changes })).toThrow(message);
  });
});

describe('a sink', () => {
  test('gets CloudEvents with the trace, in the order of the channel, from turns that were applied', async () => {
    const hubbub = await start();
    await hubbub.feed(readings, [reading('a', -1), reading('a', 1, { headers: { traceparent: TRACE } })]);
    expect(await hubbub.sunk('out')).toEqual([
      {
        specversion: '1.0',
        id: expect.stringMatching(/^[0-9a-f]{32}$/),
        source: '/hubbub',
        type: 'meter.read',
        subject: 'meter:a',
        time: new Date(NOW).toISOString(),
        datacontenttype: 'application/json',
        traceparent: TRACE,
        data: { kind: 'meter.read', count: 1 },
      },
    ]);
    expect(await hubbub.published('meter:a')).toEqual([]);

    await Promise.all(upTo(50).map((index) => hubbub.send(meter, `m${index}`, 'show', { text: `${index}` })));
    const shown = (await hubbub.sunk('out')).slice(1).map(({ data }) => data);
    expect(shown).toHaveLength(50);
    expect(shown).toEqual(await hubbub.published('board:all'));
  });

  test('that is down stops nothing, loses what an erasure removes, and past its bound makes dead letters', async () => {
    const hubbub = await start({ partitions: 1, backlogLimit: 20 });
    const reconnect = hubbub.cutOff('out');
    await hubbub.feed(
      readings,
      upTo(10).map((index) => reading('a', index, { headers: { user: index % 2 ? 'ann' : 'bob' } })),
    );
    await hubbub.post('/v1/admin/users/ann/erase', {}, admin);
    const waiting = async () => (await hubbub.get('/v1/admin/status', admin)).body.streams[1].lagRecords;
    await eventually(async () => expect(await waiting()).toBe(5));
    await eventually(async () =>
      expect(await hubbub.sql('select from hubbub.erasures where finished_at is null')).toEqual([]),
    );

    await hubbub.feed(
      readings,
      upTo(20).map((index) => reading('a', 100 + index)),
    );
    await eventually(async () => expect(await waiting()).toBe(20));
    expect((await hubbub.deadLetters()).map(({ code }) => code)).toEqual(Array(5).fill('sink_failed'));
    await reconnect();
    await hubbub.post('/v1/admin/dead-letters/redrive', { all: true }, admin);
    expect(await sunkCounts(hubbub)).toEqual([...upTo(20).map((index) => 100 + index), 0, 2, 4, 6, 8]);
  });
});
