import fc from 'fast-check';
import { collection, defineActor, Type } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';

/** The same steps run on an actor's collection and on the model. */
function perform(items, steps) {
  return steps.map(({ action, key, value, options }) => {
    if (action === 'set') items.set(key, value);
    if (action === 'delete') items.delete(key);
    if (action === 'get') return items.get(key) ?? null;
    if (action !== 'scan' && action !== 'pop') return null;
    const found = items.scan(options);
    for (const entry of action === 'pop' ? found : []) items.delete(entry.key);
    return found;
  });
}

const shelf = defineActor({
  name: 'shelf',
  collections: { item: collection(), items: collection(), itemsToo: collection() },
  messages: {
    run: {
      schema: Type.Any(),
      handle(context, { steps, rejects }) {
        for (const neighbour of ['item', 'itemsToo']) context.entries[neighbour].set('a', 'a neighbour');
        context.reply(perform(context.entries.items, steps));
        if (rejects) context.reject('no', 'No.');
      },
    },
    fill: {
      schema: Type.Any(),
      handle(context, { prefix = '', count, length }) {
        for (let at = 0; at < count; at++) context.entries.items.set(prefix + (1000 + at), 'x'.repeat(length));
      },
    },
    count: {
      schema: Type.Any(),
      handle: (context, options) => context.reply(context.entries.items.scan(options).length),
    },
  },
});

const compare = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
class Model extends Map {
  scan({ from, to, prefix = '', after, reverse, limit = 100 }) {
    const sign = reverse ? -1 : 1;
    return [...this.keys()]
      .filter((key) => key.startsWith(prefix) && (from === undefined || compare(key, from) >= 0))
      .filter(
        (key) => (to === undefined || compare(key, to) < 0) && (after === undefined || sign * compare(key, after) > 0),
      )
      .sort((a, b) => sign * compare(a, b))
      .slice(0, limit)
      .map((key) => ({ key, value: this.get(key) }));
  }
}

let hubbub;
beforeAll(async () => {
  hubbub = await startHubbub(
    { partitions: 1, features: [{ name: 'shelves', actors: [shelf] }] },
    { logLevel: 'silent' },
  );
});
afterAll(() => hubbub.close());

test('scans give what a sorted map gives, across turns, batches and restarts', async () => {
  // JavaScript and UTF-8 order the last three differently.
  const unit = fc.constantFrom('a', 'b', '/', '\x01', '\ud7ff', '\uff5e', '😀', '\u{10ffff}');
  const key = fc.string({ unit, minLength: 1, maxLength: 3 });
  const bound = fc.option(fc.string({ unit, maxLength: 2 }), { nil: undefined, freq: 2 });
  const options = fc.record(
    {
      from: bound,
      to: bound,
      prefix: bound,
      after: bound,
      reverse: fc.boolean(),
      limit: fc.integer({ min: 1, max: 30 }),
    },
    { requiredKeys: ['limit'] },
  );
  const action = fc.constantFrom('set', 'set', 'set', 'delete', 'get', 'scan', 'scan', 'pop');
  const step = fc.record({ action, key, value: fc.nat(), options });
  const turn = fc.record({ steps: fc.array(step, { maxLength: 6 }), rejects: fc.nat(7).map((roll) => roll === 0) });
  const batches = fc.array(fc.array(turn, { maxLength: 12, size: 'max' }), { minLength: 3, maxLength: 3 });
  const histories = fc.sample(fc.tuple(fc.array(key, { minLength: 150, maxLength: 150 }), batches), {
    seed: 1,
    numRuns: 40,
  });

  const models = histories.map(() => new Model());
  async function check(index, turns) {
    const accepted = await Promise.all(turns.map((each) => hubbub.accept(shelf, `s${index}`, 'run', each)));
    for (const [at, { steps, rejects }] of turns.entries()) {
      const expected = rejects ? undefined : perform(models[index], steps);
      expect((await accepted[at].outcome()).result, `history ${index}`).toEqual(expected);
    }
  }
  const filling = (keys) => [{ steps: keys.map((each) => ({ action: 'set', key: each, value: 0 })) }];
  await Promise.all(histories.map(([keys], index) => check(index, filling(keys))));
  for (let batch = 0; batch < 3; batch++) {
    if (batch === 2) await hubbub.restart();
    await Promise.all(histories.map(([, turns], index) => check(index, turns[batch])));
  }
});

test('turns that each take the head of a long queue get it in order', async () => {
  await hubbub.send(shelf, 'queue', 'fill', { count: 2000, length: 1 });
  const pop = { steps: [{ action: 'pop', options: { limit: 10 } }] };
  const outcomes = await Promise.all(Array.from({ length: 150 }, () => hubbub.send(shelf, 'queue', 'run', pop)));
  const keys = outcomes.flatMap(({ result }) => result[0].map(({ key }) => Number(key)));
  expect(keys).toEqual(Array.from({ length: 1500 }, (_, at) => 1000 + at));
  expect((await hubbub.send(shelf, 'queue', 'count', {})).result).toBe(100);
  expect((await hubbub.send(shelf, 'queue', 'count', { limit: 1000 })).result).toBe(500);
});

test('a scan that is wrong or too large is a dead letter that names the remedy', async () => {
  for (const prefix of ['a', 'b']) await hubbub.send(shelf, 'big', 'fill', { prefix, count: 18, length: 250_000 });
  expect((await hubbub.send(shelf, 'big', 'count', { prefix: 'a' })).result).toBe(18);
  for (const [options, explanation] of [
    [{}, /scanned over 8388608 bytes\. Lower the limit/],
    [{ limit: 1001 }, /limit is 1001\. Use a whole number from 1 to 1000/],
    [{ from: 5 }, /from must be a string.*Give it a key/],
    [{ until: 'b' }, /"until" is not an option\. Use from, to/],
  ]) {
    expect((await hubbub.send(shelf, 'big', 'count', options)).status).toBe('failed');
    expect((await hubbub.deadLetters()).at(-1).error).toMatch(explanation);
  }
});
