import { randomInt } from 'node:crypto';
import { resolve } from 'node:path';
import { signedHeaders } from 'hubbub';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, Hubbub, tokenFor } from '../support/hubbub.ts';
import { stockClient } from '../support/kafka.ts';
import { operatorOf } from '../support/operator.ts';
import { newTopic, readCloudEvents } from '../support/topics.ts';

const PAYMENTS_SECRET = `whsec_${'a'.repeat(32)}`;
const MINUTE_MS = 60_000;
const BACKLOG = 30_000;
const KILLS = Number(process.env.GIFTS_KILLS ?? 3);
const USERS = ['ann', 'bob', 'cat', 'dan'];
const OPEN_ROOMS = ['lobby', 'stage', 'porch'];
const ROOMS = [...OPEN_ROOMS, 'closed'];
const anyOf = (items) => items[randomInt(items.length)];
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const addTo = (counts, name, amount) => Object.assign(counts, { [name]: (counts[name] ?? 0) + amount });

test('killed at random under load, coins are conserved and each window equals a recount', async () => {
  const [VIEWS_TOPIC, FINANCE_TOPIC] = [await newTopic(5), await newTopic()];
  const producer = stockClient().producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  const recount = {};
  async function view(times) {
    const views = times.map((at) => ({ at, room: anyOf(ROOMS) }));
    const messages = views.map(({ at, room }) => ({
      key: `viewer-${randomInt(1000)}`,
      value: JSON.stringify({ room }),
      timestamp: `${at}`,
    }));
    await producer.send({ topic: VIEWS_TOPIC, messages });
    for (const { at, room } of views) addTo(recount, `room:${room} ${at - (at % MINUTE_MS)}`, 1);
  }
  // Ten minutes of views wait for the first start, so all their windows are overdue by the clock.
  const startedAt = Date.now();
  for (let first = 0; first < BACKLOG; first += 1000) {
    await view(Array.from({ length: 1000 }, (_, index) => startedAt - (BACKLOG - first - index) * 20));
  }

  const hubbub = new Hubbub();
  onTestFinished(() => hubbub.destroy());
  const env = { VIEWS_TOPIC, FINANCE_TOPIC, PAYMENTS_SECRET, PAYOUT_CRON: '*/3 * * * * *' };
  await hubbub.start({ config: resolve('examples/gifts/hubbub.config.ts'), env });
  const { admin, walk } = operatorOf(hubbub);
  /** Through any node until one has it, as a client would. */
  const write = (path, options) =>
    eventually(async () => expect((await anyOf(hubbub.nodes).request('POST', path, options)).status).toBe(202), 90_000);
  const token = tokenFor('studio', { roles: ['service'] });
  for (const room of OPEN_ROOMS) await write(`/v1/actors/room/${room}/set`, { token, body: { isOpen: true } });

  let isLoading = true;
  let roundCount = 0;
  const [bought, given] = [{}, {}];
  async function act(user) {
    while (isLoading) {
      const [payment, room, coins] = [`payment-${++roundCount}`, anyOf(ROOMS), 1 + randomInt(9)];
      const body = JSON.stringify({ payment, user, coins: 10 });
      await write('/hooks/payments', { body, headers: signedHeaders(PAYMENTS_SECRET, payment, body) });
      await write(`/v1/actors/wallet/${user}/give`, {
        as: user,
        body: { room, coins },
        headers: { 'idempotency-key': payment },
      });
      await view(Array(5).fill(Date.now()));
      addTo(bought, user, 10);
      addTo(given, `${room} ${user}`, coins);
    }
  }
  const load = Promise.all(USERS.map(act));
  load.catch(() => {});
  for (let kill = 0; kill < KILLS; kill++) {
    const killAt = roundCount + 5 + randomInt(40);
    await eventually(() => expect(roundCount).toBeGreaterThan(killAt), 90_000);
    const node = anyOf(hubbub.nodes);
    await node.stop('SIGKILL');
    await node.start();
    // Until it has partitions again, a further kill would interrupt nothing.
    await eventually(async () => expect((await admin('status')).streams[0].lagSeconds ?? 99).toBeLessThan(2), 90_000);
  }
  isLoading = false;
  await load;

  const givenBy = (user, rooms) => sum(rooms.map((room) => given[`${room} ${user}`] ?? 0));
  await eventually(async () => {
    const events = [...new Map((await readCloudEvents(FINANCE_TOPIC)).map((event) => [event.id, event])).values()];
    const coinsOf = (kind, subject) =>
      sum(events.filter((event) => event.type === kind && event.subject === subject).map(({ data }) => data.coins));
    for (const user of USERS) {
      expect((await hubbub.first.get('/v1/me/wallet', { as: user })).body.coins).toBe(
        bought[user] - givenBy(user, OPEN_ROOMS),
      );
      expect(coinsOf('gift.refunded', `wallet:${user}`)).toBe(givenBy(user, ['closed']));
    }
    for (const room of OPEN_ROOMS) {
      const totals = USERS.map((user) => givenBy(user, [room])).filter(Boolean);
      const { top } = (await hubbub.second.get(`/v1/rooms/${room}/top`)).body;
      expect(top.map(({ total }) => total)).toEqual(totals.sort((one, other) => other - one));
      expect([coinsOf('gift.received', `room:${room}`), coinsOf('payout.due', `room:${room}`)]).toEqual([
        sum(totals),
        sum(totals),
      ]);
    }

    const closed = events
      .filter(({ type }) => type === 'views.counted')
      .map(({ subject, data }) => [`${subject} ${data.start}`, data.count]);
    const open = [];
    for (const room of ROOMS) {
      for (const { collection, value } of await walk(`actors/views/${room}/entries`)) {
        if (collection === 'open') open.push([`room:${room} ${value.start}`, value.value]);
      }
    }
    expect(open.length).toBeLessThanOrEqual(2 * ROOMS.length);
    expect([...closed, ...open].sort()).toEqual(Object.entries(recount).sort());
  }, 90_000);
  expect((await admin('status')).counts.deadLetters).toBe(0);
}, 600_000);
