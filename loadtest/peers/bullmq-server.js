// Answers once Redis has fsynced the job. Jobs that arrive together are added together.
import { Queue } from 'bullmq';
import { serve } from './comments-server.js';
import { gather } from './gather.js';

const queue = new Queue('likes', {
  connection: { path: process.env.REDIS_SOCKET },
  defaultJobOptions: { removeOnComplete: true, attempts: 5 },
});

await serve(gather((likes) => queue.addBulk(likes.map((data) => ({ name: 'like', data })))));
