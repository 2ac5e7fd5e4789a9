// Shares a node's Postgres connections among its pools.

const WANTED = { main: 16, admin: 4, worker: 6 };
const LEAST = { main: 2, admin: 1 };
/** Outside the pools: one looks for frozen sessions, and one holds a single node's lock. */
const UNPOOLED = 2;
/** Enough for a node with every role, and one worker for each. */
export const FEWEST_CONNECTIONS = UNPOOLED + LEAST.main + LEAST.admin + 2;

export interface ConnectionBudget {
  main: number;
  admin: number;
  /** For each worker. */
  worker: number;
  /** For each role, since every worker needs a connection. */
  maxWorkers: number;
}

/** `workerCounts` has the wish of each role that this node runs in workers. */
export function shareConnections(limit: number, workerCounts: readonly number[]): ConnectionBudget {
  const pooled = limit - UNPOOLED;
  const forWorkers = pooled - LEAST.main - LEAST.admin;
  const maxWorkers = Math.floor(forWorkers / Math.max(1, workerCounts.length));
  const workerCount = workerCounts.reduce((sum, count) => sum + Math.min(count, maxWorkers), 0);
  const scale = Math.min(1, pooled / (WANTED.main + WANTED.admin + WANTED.worker * workerCount));
  const worker = Math.min(Math.ceil(WANTED.worker * scale), Math.floor(forWorkers / Math.max(1, workerCount)));
  const rest = pooled - worker * workerCount;
  const admin = Math.max(LEAST.admin, Math.min(WANTED.admin, Math.floor(rest / 5)));
  return { main: Math.min(WANTED.main, rest - admin), admin, worker, maxWorkers };
}
