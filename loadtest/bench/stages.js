// Names the threads of a benchmarked node, so that the meter can tell its stages apart. Each thread loads this file.
import { writeFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import { defineFeature } from 'hubbub';

const nameThread = (stage) => writeFileSync('/proc/thread-self/comm', `stage:${stage}`);
if (!isMainThread) nameThread('project');

export const stages = defineFeature({ name: 'stages', startWorker: () => nameThread('actors') });
