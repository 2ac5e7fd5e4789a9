// No log and no actors: many likes share one statement, and each is answered when that has committed.
import { serve } from './comments-server.js';
import { likeInBatch } from './gather.js';

await serve(likeInBatch);
