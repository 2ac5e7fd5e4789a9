import fc from 'fast-check';
import { defineActor, defineConsumer, Type } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { defineWindow } from 'hubbub/windows';
import { expect, onTestFinished, test } from 'vitest';

const START = Date.UTC(2027, 0, 1);
const base = {
  name: 'ids',
  schema: Type.Object({ id: Type.Integer(), at: Type.Number() }),
  time: ({ at }) => at,
  initial: () => [],
  add: (ids, { id }) => [...ids, id],
  closed: (context, window) => context.publish(`of:${context.key}`, { kind: 'closed', ...window, at: context.now }),
  late: (context, { id }) => context.publish(`of:${context.key}`, { kind: 'late', id }),
};
const merge = (a, b) => [...a, ...b];

async function start(actors, consumers = []) {
  const config = { partitions: 2, features: [{ name: 'windows', actors, consumers }] };
  const hubbub = await startHubbub(config, { now: START, logLevel: 'silent' });
  onTestFinished(() => hubbub.close());
  return hubbub;
}

/** One key, by the rules in docs/windows.md. It keeps the events, and works the windows out from them each time. */
class Model {
  heard = [];
  events = [];
  newest = 0;
  seenAt = 0;
  closedUntil = 0;

  constructor(span) {
    Object.assign(this, span);
  }

  startsOf(at) {
    const every = this.everyMs ?? this.sizeMs;
    return Array.from({ length: 9 }, (_, back) => (Math.floor(at / every) - back) * every).filter(
      (start) => at < start + this.sizeMs,
    );
  }

  get open() {
    const windows = [];
    for (const { id, at } of this.events.toSorted((a, b) => a.at - b.at)) {
      const last = windows.at(-1);
      if (this.gapMs && at < last?.end) Object.assign(last, { end: at + this.gapMs, value: [...last.value, id] });
      else if (this.gapMs) windows.push({ start: at, end: at + this.gapMs, value: [id] });
      for (const start of this.gapMs ? [] : this.startsOf(at)) {
        if (!windows.some((each) => each.start === start)) windows.push({ start, end: start + this.sizeMs, value: [] });
        windows.find((each) => each.start === start).value.push(id);
      }
    }
    return windows.filter(({ end }) => end > this.closedUntil).sort((a, b) => a.end - b.end);
  }

  add(event, now) {
    const ends = this.gapMs ? [event.at + 1] : this.startsOf(event.at).map((start) => start + this.sizeMs);
    if (ends.some((end) => end <= this.closedUntil)) this.heard.push({ kind: 'late', id: event.id });
    if (ends.every((end) => end <= this.closedUntil)) return;
    this.events.push(event);
    this.newest = Math.max(this.newest, Math.min(event.at, now));
    this.seenAt = now;
    this.passTo(now);
  }

  passTo(now) {
    for (const window of this.open) {
      const at = this.seenAt + Math.max(0, window.end + this.graceMs - this.newest);
      if (at > now) return;
      this.heard.push({ kind: 'closed', ...window, at });
      this.closedUntil = window.end;
    }
  }
}

const sortedIds = (heard) => heard.map((each) => ({ ...each, value: each.value?.toSorted((a, b) => a - b) }));

test.each([
  ['tumbling', { sizeMs: 400, graceMs: 0 }],
  ['hopping', { sizeMs: 500, everyMs: 200, graceMs: 100 }],
  ['session', { gapMs: 300, graceMs: 600, merge }],
])('%s windows close when and with what the model says', { timeout: 180_000 }, async (_, span) => {
  const windows = defineWindow({ ...base, ...span });
  const hubbub = await start([windows]);
  // Each key has a history of its own. They share the clock, on a coarse grid, and so their batches.
  const models = Array.from({ length: 40 }, () => new Model(span));
  const lag = fc.oneof(fc.nat(2), fc.nat(12), fc.integer({ min: -5, max: 25 })).map((steps) => steps * 100);
  const round = fc.record({
    lags: fc.array(fc.option(lag, { freq: 4 }), { minLength: models.length, maxLength: models.length }),
    waitMs: fc.constantFrom(0, 0, 100, 100, 200, 400, 1000),
  });
  for (const [id, { lags, waitMs }] of fc.sample(round, { seed: 7, numRuns: 20, unbiased: true }).entries()) {
    const sending = lags.map(async (lagMs, key) => {
      const event = { id, at: hubbub.now - lagMs };
      if (lagMs === null) return undefined;
      models[key].add(event, hubbub.now);
      return hubbub.send(windows, `k${key}`, 'add', event);
    });
    await Promise.all(sending);
    if (id === 10) await hubbub.restart();
    await hubbub.advance(waitMs);
    for (const model of models) model.passTo(hubbub.now);
  }
  await hubbub.advance(5000);

  for (const [key, model] of models.entries()) {
    model.passTo(hubbub.now);
    expect(sortedIds(await hubbub.published(`of:k${key}`)), `key ${key}`).toEqual(sortedIds(model.heard));
  }
  const lateCount = models.flatMap(({ heard }) => heard).filter(({ kind }) => kind === 'late').length;
  const states = await Promise.all(models.map((_, key) => hubbub.state(windows, `k${key}`)));
  expect(lateCount).toBeGreaterThan(20);
  expect(states.reduce((sum, state) => sum + state.lateCount, 0)).toBe(lateCount);
  expect(await hubbub.metrics()).toMatch(/^hubbub_late_events_total\{window="ids"\} [1-9]/m);
  expect(
    await hubbub.sql("select from hubbub.timers union all select from hubbub.entries where entry like 'open/%'"),
  ).toEqual([]);
});

const counting = { ...base, sizeMs: 1000, initial: () => 0, add: (count) => count + 1, keep: true };
const counts = async (hubbub, windows) =>
  Object.values(await hubbub.entries(windows.collections.closed, 'a')).map(({ value }) => value);

test('no window closes during a backlog of sends, in which the first is far ahead of the rest', async () => {
  const windows = defineWindow(counting);
  const replay = defineActor({
    name: 'replay',
    messages: {
      all: {
        schema: Type.Any(),
        handle(context) {
          context.send(windows, 'a', 'add', { id: 0, at: START });
          for (let id = 0; id < 9000; id++) context.send(windows, 'a', 'add', { id, at: (id % 20) * 1000 });
        },
      },
    },
  });
  const hubbub = await start([windows, replay]);
  await hubbub.send(replay, 'b', 'all', {});
  expect(await counts(hubbub, windows)).toEqual(Array(20).fill(450));
});

test("no window closes while a consumer's topic holds older events than another has given", async () => {
  const windows = defineWindow(counting);
  const event = ({ value }) => windows.to('a', 'add', value);
  const [fast, slow] = ['fast', 'slow'].map((name) =>
    defineConsumer({ name, topic: name, from: 'earliest', schema: base.schema, event }),
  );
  const hubbub = await start([windows], [fast, slow]);
  const feed = (consumer, ...times) =>
    hubbub.feed(
      consumer,
      times.map((at) => ({ value: { id: 0, at } })),
    );
  const reconnect = hubbub.cutOff('slow');
  await feed(slow, 0, 1000, 1500);
  await feed(fast, 0, 60_000);
  await hubbub.advance(60_000);
  expect(await counts(hubbub, windows)).toEqual([]);
  await reconnect();
  await hubbub.advance(1000);
  expect(await counts(hubbub, windows)).toEqual([2, 2, 1]);
});

test('a handler that throws holds up no later window, and a key is forgotten once it is idle', async () => {
  const closed = (context, window) => (window.start === START ? JSON.parse('{') : base.closed(context, window));
  const windows = defineWindow({ ...counting, closed, forgetAfterMs: 5000 });
  const hubbub = await start([windows]);
  for (const at of [START, START + 1000, -1]) await hubbub.send(windows, 'a', 'add', { id: 0, at });
  await hubbub.advance(6999);
  expect((await hubbub.deadLetters()).map(({ error }) => error)).toEqual([
    expect.stringMatching(/time is -1\. Make time\(\) give milliseconds/),
    expect.stringContaining('JSON'),
  ]);
  expect(await hubbub.published('of:a')).toMatchObject([{ start: START + 1000 }]);
  expect(await counts(hubbub, windows)).toEqual([1, 1]);
  await hubbub.advance(1);
  expect([await hubbub.state(windows, 'a'), await counts(hubbub, windows)]).toEqual([undefined, []]);
});

test.each([
  [{}, /not one kind of window\. Give sizeMs/],
  [{ sizeMs: 1, gapMs: 1 }, /not one kind of window/],
  [{ gapMs: 1 }, /no merge\. Add the function/],
  [{ sizeMs: 0.5 }, /sizeMs is 0\.5\. Use whole/],
  [{ sizeMs: 60_000, everyMs: 1 }, /everyMs is 1\. Use from 60 up/],
  [{ sizeMs: 1, grace: 1 }, /"grace" is not an option/],
  [{ sizeMs: 1, async closed() {} }, /closed is not a synchronous function/],
])('the definition %j is refused with a remedy', (span, explanation) => {
  expect(() => defineWindow({ ...base, ...span })).toThrow(explanation);
});
