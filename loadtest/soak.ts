// A steady mixed load while the engine's clock runs through three days, so that tables which keep a day can level off.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { awaitTotal } from './bench/totals.ts';
import { commentsPath, textOf, tokenOf } from './bench/workloads.ts';
import { Client, forEach, upTo, waitUntil } from './lab/client.ts';
import { type Mode, withHubbub } from './lab/installation.ts';
import { machine, median, whole } from './lab/report.ts';
import { type Condition, judge, laterThirds, readStatus, watched } from './watched/watched.ts';

/** Each third is longer than the longest retention. */
const HOURS = 84;
const USER_COUNT = 1000;
const CHAT_EVERY = 5;
/** The retention, the hour of rounding, and the skips that may pass before the next sweep. */
const OLDEST_HOURS = { outcomes: 26 + 3, frames: 24 + 3 };

export interface SoakOptions {
  mode: Mode;
  seconds: number;
  visits: number;
}

interface Vitals {
  threads: { threadId: number; heapMiB: number; handles: number }[];
  fileCount: number;
  tables: Record<string, { rows: number; mebibytes: number; oldestHours?: number }>;
}

const isOpen = ({ status }: { status: string }) => status === 'accepted' || status === 'pending';

/** One reader's stay on a page, with a socket of its own. It leaves two comments. */
async function visit(client: Client, url: string, index: number, target: string): Promise<void> {
  const user = index % USER_COUNT;
  const other = (user + USER_COUNT / 2) % USER_COUNT;
  async function write(as: number, method: 'POST' | 'PUT' | 'DELETE', path: string, body?: object): Promise<string> {
    const call = { token: tokenOf(as), body, headers: { prefer: 'wait=30' } };
    type Outcome = { eventId: string; id: string; status: string; error?: { code: string } };
    const answer = await client.call<Outcome>(method, path, call);
    let outcome = answer;
    await waitUntil(`${path} has its outcome`, async () => {
      if (!isOpen(outcome)) return true;
      outcome = await client.call('GET', `/v1/events/${answer.eventId}`, { token: call.token });
      return false;
    });
    // An hour may be skipped between a session's start and its first message.
    const isFine = outcome.status === 'applied' || outcome.error?.code === 'session_closed';
    if (!isFine) throw new Error(`${method} ${path}: ${JSON.stringify(outcome)}`);
    return answer.id;
  }
  const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/ws`);
  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'auth', token: tokenOf(user) }));
  socket.send(JSON.stringify({ type: 'subscribe', channel: `target:${target}` }));

  await write(user, 'POST', `/v1/targets/${target}/views`);
  const id = await write(user, 'POST', commentsPath(target), { text: textOf(user) });
  await write(other, 'POST', commentsPath(target), { text: textOf(user), parentId: id });
  await write(other, 'PUT', `/v1/comments/${id}/like`);
  await write(user, Math.floor(index / USER_COUNT) % 2 ? 'DELETE' : 'PUT', `/v1/users/user-${other}/follow`);
  for (const path of [commentsPath(target), `/v1/comments/${id}`, '/v1/me/notifications']) {
    await client.call('GET', path, { token: tokenOf(user) });
  }
  if (index % CHAT_EVERY === 0) {
    const session = await write(user, 'POST', '/v1/sessions', {});
    await write(user, 'POST', `/v1/sessions/${session}/messages`, { text: 'Where is my order?' });
  }
  // Half of them leave without saying goodbye.
  if (index % 2) socket.terminate();
  else socket.close();
}

function conditionsOf(samples: Vitals[]): Condition[] {
  const level = (
    name: string,
    read: (vitals: Vitals) => number | undefined,
    share: number,
    slack: number,
    summarise = median,
  ): Condition => {
    const [middle, last] = laterThirds(
      samples.map((vitals) => read(vitals) ?? Number.NaN),
      summarise,
    );
    const shown = [middle, last].map((value) => value.toLocaleString('en-US', { maximumFractionDigits: 1 }));
    return [
      `${name} grows by at most ${100 * share}% + ${slack}`,
      shown.join(' to '),
      last <= middle * (1 + share) + slack,
    ];
  };
  const { threads, tables } = samples[0] as Vitals;
  const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
  // Visits under way hold sockets too. A leak raises the floor.
  const lowest = (values: readonly number[]) => Math.min(...values);
  const threadSets = new Set(samples.map((vitals) => vitals.threads.map(({ threadId }) => threadId).join()));
  return [
    ['No worker is replaced', `${threadSets.size - 1} times`, threadSets.size === 1],
    ...threads.map((_, at) => level(`Heap of thread ${at}, MiB,`, (vitals) => vitals.threads[at]?.heapMiB, 0.05, 1)),
    level('Handles and timers', (vitals) => sum(vitals.threads.map(({ handles }) => handles)), 0.1, 10, lowest),
    level('Open files and sockets', (vitals) => vitals.fileCount, 0.1, 10, lowest),
    ...Object.keys(tables).map((name) => level(`Rows in ${name}`, (vitals) => vitals.tables[name]?.rows, 0.1, 100)),
    level(
      'Disk of those tables, MiB,',
      (vitals) => sum(Object.values(vitals.tables).map((table) => table.mebibytes)),
      0.2,
      2,
    ),
    ...Object.entries(OLDEST_HOURS).map(([name, limit]): Condition => {
      const [, hours] = laterThirds(samples.map((vitals) => vitals.tables[name]?.oldestHours ?? Number.NaN));
      return [`The oldest of ${name} is 23 to ${limit} hours old`, hours.toFixed(1), hours >= 23 && hours <= limit];
    }),
  ];
}

export function soak({ mode, seconds, visits }: SoakOptions): Promise<void> {
  const hourMs = (1000 * seconds) / HOURS;
  console.log(
    `${machine()}\n${mode}: ${visits} visits a second for ${seconds} s, which the engine takes for ${HOURS} hours`,
  );
  // Caches this small are full within the first third.
  const settings = { limits: {}, entryCacheMegabytes: 1, pageCacheMegabytes: 1 };
  const options = watched({ settings, hours: { from: Date.now(), everyMs: hourMs, count: HOURS } });
  return withHubbub(mode, options, async ({ first }) => {
    const client = new Client([first]);
    const startedAt = performance.now();
    const until = (ms: number) => sleep(Math.max(0, startedAt + ms - performance.now()));
    const samples: Vitals[] = [];
    let visitCount = 0;

    const visiting = forEach(upTo(seconds * visits), 100, async (index) => {
      const dueMs = (1000 * index) / visits;
      await until(dueMs);
      if (performance.now() - startedAt > 1000 * seconds) return;
      // New pages keep coming, so that only their age can clear the frames away.
      await visit(client, first.url, index, `page-${Math.floor(dueMs / hourMs)}-${index % 3}`);
      visitCount++;
    });
    const sampling = forEach(upTo(HOURS), 1, async (hour) => {
      await until((hour + 1) * hourMs);
      const vitals = await client.call<Vitals>('GET', '/vitals');
      samples.push(vitals);
      if (hour % 6 < 5) return;
      const heaps = vitals.threads.map(({ heapMiB }) => heapMiB.toFixed(1)).join(' + ');
      const rows = Object.entries(vitals.tables).map(([name, table]) => `${name} ${table.rows}`);
      console.log(
        `hour ${hour + 1}: ${visitCount} visits, heaps ${heaps} MiB, ${vitals.fileCount} files, ${rows.join(', ')}`,
      );
    });
    await Promise.all([visiting, sampling]);
    await awaitTotal(client, 'comments', 2 * visitCount);
    const { deadLetters } = (await readStatus(client)).counts;
    await client.close();
    judge([
      ['At least 95% of the visits take place', whole(visitCount), visitCount >= 0.95 * seconds * visits],
      ['No dead letters', whole(deadLetters), deadLetters === 0],
      ...conditionsOf(samples),
    ]);
  });
}
