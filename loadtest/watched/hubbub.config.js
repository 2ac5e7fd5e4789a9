// The benchmark's Hubbub, with a slow actor and a route that reports on every thread. Each thread loads this file.
import { on } from 'node:events';
import { readdirSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { BroadcastChannel, isMainThread, threadId } from 'node:worker_threads';
import { defineActor, defineConfig, defineFeature, defineRoute, Type } from 'hubbub';
import { DatabaseClock } from '../../dist/platform/database/database-clock.js';
import benched from '../bench/hubbub.config.js';

const HOUR_MS = 3_600_000;
const TRANSIENT_TABLES = ['log', 'changes', 'mail', 'timers', 'effects', 'parked', 'outcomes', 'frames'];
const { settings, hours } = JSON.parse(process.env.WATCHED);

// The engine's clock begins in the past and skips an hour at a time, and the installation's age skips with it.
const skippedHours = () => Math.floor((Date.now() - hours.from) / hours.everyMs);
if (hours) {
  DatabaseClock.prototype.read = async function () {
    new Float64Array(this.memory)[0] = Date.now() + HOUR_MS * (skippedHours() - hours.count) - 1000 * process.uptime();
  };
}

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
function measureThread() {
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return { threadId, heapMiB: (heapUsed + arrayBuffers) / 2 ** 20, handles: process.getActiveResourcesInfo().length };
}

const threads = new BroadcastChannel('vitals').unref();
if (!isMainThread) threads.onmessage = ({ data }) => data === 'measure' && threads.postMessage(measureThread());

async function measureThreads() {
  const measured = [measureThread()];
  const answers = on(threads, 'message');
  threads.postMessage('measure');
  for await (const [{ data }] of answers) {
    if (measured.push(data) > settings.processorWorkers + settings.projectionWorkers) break;
  }
  return measured.sort((a, b) => a.threadId - b.threadId);
}

async function measureTables({ db, clock }) {
  const figures = {};
  for (const table of TRANSIENT_TABLES) {
    const [{ rows, bytes }] = await db.query(
      `select count(*) as rows, pg_total_relation_size('hubbub.${table}') as bytes from hubbub.${table}`,
    );
    figures[table] = { rows, mebibytes: bytes / 2 ** 20 };
  }
  const [oldest] = await db.query(
    'select (select hubbub.age_hour() - min(hour) from hubbub.outcomes) as hours, (select min(written_at) from hubbub.frames) as frame',
  );
  figures.outcomes.oldestHours = oldest.hours;
  figures.frames.oldestHours = (clock() - oldest.frame) / HOUR_MS;
  return figures;
}

const vitals = defineRoute({
  path: '/vitals',
  summary: 'Measure the heaps, the handles and the transient tables',
  allow: 'anyone',
  response: Type.Unknown(),
  handle: async ({ node }) => ({
    threads: await measureThreads(),
    fileCount: readdirSync('/proc/self/fd').length,
    tables: await measureTables(node),
  }),
});

const slow = defineActor({
  name: 'slow',
  state: () => ({ count: 0 }),
  messages: {
    work: {
      allow: 'user',
      schema: Type.Object({ ms: Type.Number({ maximum: 10 }) }),
      handle(context, { ms }) {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
        context.reply(++context.state.count);
      },
    },
  },
});

function start({ db }) {
  if (!hours) return undefined;
  const timer = setInterval(
    () => void db.query(`update hubbub.age set milliseconds = milliseconds + ${HOUR_MS}`),
    hours.everyMs,
  );
  return () => clearInterval(timer);
}

export default defineConfig({
  ...benched,
  ...settings,
  features: [...benched.features, defineFeature({ name: 'watched', actors: [slow], routes: [vitals], start })],
});
