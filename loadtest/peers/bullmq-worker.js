// Many jobs run at once and share one statement. A job that runs twice changes nothing.
import { Worker } from 'bullmq';
import { likeInBatch } from './gather.js';

// A worker takes up new jobs one round trip at a time, so several fill their slots sooner than one large one.
const WORKER_COUNT = 8;
const options = { connection: { path: process.env.REDIS_SOCKET }, concurrency: 128 };

const workers = Array.from(
  { length: WORKER_COUNT },
  () => new Worker('likes', ({ data }) => likeInBatch(data), options),
);
await Promise.all(workers.map((worker) => worker.waitUntilReady()));
console.log('running');
