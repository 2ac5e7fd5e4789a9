// hubbub.frames: forgetting channels' history.
import { HOUR_MS } from '../platform/clock.ts';
import { deleteSome } from '../platform/database/bulk.ts';
import type { Sql } from '../platform/database/database.ts';

const KEPT_MS = 24 * HOUR_MS;

/** Also those that a clock dated ahead, which would outlive their day. Gives whether there may be more. */
export function expireFrames(sql: Sql, now: number): Promise<boolean> {
  const expired = 'select ctid from hubbub.frames where written_at not between $1 and $2';
  return deleteSome(sql, 'hubbub.frames', expired, [now - KEPT_MS, now + HOUR_MS]);
}
