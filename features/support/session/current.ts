// A customer's one conversation, which all their tabs and devices find.
import type { NodeServices } from '../../../index.ts';
import { sessionKind } from './access.ts';
import type { SessionActor } from './actor.ts';
import type { Session } from './stored.ts';

const DAY_MS = 86_400_000;

interface Current {
  /** The open session, or else the one that closed last. */
  latest?: { id: string; session: Session };
  /** The open session's id, or else the id that the next must have. */
  openId: string;
}

/**
 * The next session's id follows from the last one's, so that requests which race open the same actor, and so that a
 * session is found before the list has it. The first follows from the day, so that a deleted one's id is not used again.
 */
export async function findCurrent(node: NodeServices, actor: SessionActor, ownerId: string): Promise<Current> {
  const idAfter = (seed: string) => node.ids.create(sessionKind(ownerId), `after ${seed}`);
  const [listed] = await node.db.query<{ id: string }>(
    `select id from support_sessions where owner_id = $1
     order by array_position(array['agent', 'waiting', 'bot', 'closed'], status), coalesce(closed_at, created_at) desc, id
     limit 1`,
    [ownerId],
  );
  let latest: Current['latest'];
  for (let id = listed?.id ?? idAfter(`day ${Math.floor(node.clock() / DAY_MS)}`); ; id = idAfter(id)) {
    const session = await node.read(actor.state, id);
    if (session?.owner) latest = { id, session };
    if (session?.status !== 'closed') return { latest, openId: id };
  }
}
