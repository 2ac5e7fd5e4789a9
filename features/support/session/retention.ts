// A sweep, and not a timer for each session, so that a new `keepClosedMs` also holds for those that closed before.
import type { NodeServices } from '../../../index.ts';
import type { SessionActor } from './actor.ts';

const EVERY_MS = 3_600_000;
const PAGE_SIZE = 500;
/** The sweep gives way to users' writes, and goes on the next time. */
const MAX_PRESSURE = 0.25;

/** Any number of nodes may sweep at once, since each session decides for itself. Gives what stops it. */
export function sweepClosed(node: NodeServices, actor: SessionActor, keepClosedMs: number): () => Promise<void> {
  let isStopped = false;
  let sweeping: Promise<void> | undefined;

  async function sweep(): Promise<void> {
    const closedBy = node.clock() - keepClosedMs;
    let last: { id: string; closedAt: number } | undefined = { id: '', closedAt: 0 };
    while (last && !isStopped && node.pressure() < MAX_PRESSURE) {
      const due: NonNullable<typeof last>[] = await node.db.query(
        `select id, closed_at as "closedAt" from support_sessions
         where closed_at <= $1 and (closed_at, id) > ($2::bigint, $3::text) order by closed_at, id limit ${PAGE_SIZE}`,
        [closedBy, last.closedAt, last.id],
      );
      await Promise.all(due.map(({ id }) => node.submit(actor.to(id, 'discard', {}))));
      last = due[PAGE_SIZE - 1];
    }
  }

  function begin(): void {
    sweeping ??= sweep()
      .catch((error) => node.logger.warn({ err: error }, 'closed sessions could not be swept'))
      .finally(() => (sweeping = undefined));
  }

  begin();
  const timer = setInterval(begin, EVERY_MS).unref();
  return async () => {
    isStopped = true;
    clearInterval(timer);
    await sweeping;
  };
}
