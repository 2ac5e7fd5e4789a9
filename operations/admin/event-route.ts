import { Type } from 'typebox';
import type { App } from '../../api/app.ts';
import { defineRoute, type Route } from '../../api/define-route.ts';
import type { Sql } from '../../platform/database/database.ts';
import { problem } from '../../protocol/errors.ts';
import { type EventAddress, locateEvent } from '../../protocol/ids.ts';
import { findDeadLetter } from '../../store/dead-letters.ts';
import { findOutcomes, loadOutcomes } from '../../store/outcomes.ts';
import { summarise } from './dead-letter-routes.ts';
import { ADMIN, type EventReport, EventSchema } from './schemas.ts';

/** An event id names its partition. An envelope's own id, which a Kafka producer chose, could be in any. */
async function addressesOf(sql: Sql, id: string, partitionCount: number): Promise<EventAddress[]> {
  const address = locateEvent(id);
  if (address) return [address];
  const field = 'path.eventId';
  if (!/^[0-9a-f]{12,46}$/.test(id)) {
    throw problem('invalid_request', `${field} must be a whole event id, its first 12 characters or more, or a UUID.`, {
      field,
    });
  }
  if (id.length >= 32) {
    return Array.from({ length: partitionCount }, (_, partition) => ({ envelopeId: id.slice(0, 32), partition }));
  }
  const found = await findOutcomes(sql, id);
  if (found.length > 1)
    throw problem('invalid_request', `${field} is the start of several. Give more of it.`, { field });
  return found;
}

export function eventRoute(app: App): Route {
  return defineRoute({
    ...ADMIN,
    path: '/v1/admin/events/:eventId',
    summary: "Follow anyone's event to its outcome, its dead letter and its trace",
    params: Type.Object({ eventId: Type.String() }),
    response: EventSchema,
    async handle({ node, params }): Promise<EventReport> {
      const given = params.eventId.toLowerCase().replaceAll('-', '');
      const addresses = await addressesOf(node.adminDb, given, app.config.partitions);
      const outcomes = await loadOutcomes(node.adminDb, addresses);
      const index = outcomes.findIndex(Boolean);
      const { status, result, error, traceId } = outcomes[index] ?? {};
      const id = addresses[0]?.envelopeId ?? given;
      // A dead letter outlives its outcome, and one from the wrong partition never had any.
      const letter = !status || status === 'failed' ? await findDeadLetter(node.adminDb, id) : undefined;
      return {
        id,
        partition: addresses[index]?.partition ?? letter?.partition ?? null,
        status: status === 'pending' ? 'parked' : (status ?? (letter ? 'failed' : 'unknown')),
        result,
        error,
        traceId: traceId ?? letter?.traceId ?? null,
        deadLetter: letter ? summarise(app, letter) : null,
      };
    },
  });
}
