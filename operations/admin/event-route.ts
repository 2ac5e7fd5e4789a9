import { Type } from 'typebox';
import { defineRoute, type Route } from '../../api/define-route.ts';
import { problem } from '../../protocol/errors.ts';
import { type EventPlace, locateEvent } from '../../protocol/ids.ts';
import { findDeadLetter } from '../../store/dead-letters.ts';
import { loadOutcomes } from '../../store/outcomes.ts';
import { summarise } from './dead-letter-routes.ts';
import { ADMIN, type EventReport, EventSchema } from './schemas.ts';

/** An event id names its partition. An envelope's own id, which a Kafka producer chose, could be in any. */
function placesOf(given: string, partitionCount: number): [EventPlace, ...EventPlace[]] {
  const id = given.toLowerCase().replaceAll('-', '');
  const place = locateEvent(id);
  if (place) return [place];
  if (!/^[0-9a-f]{32}$/.test(id)) {
    const field = 'path.eventId';
    throw problem('invalid_request', `${field} must be an event id, or an envelope's UUID.`, { field });
  }
  const places = Array.from({ length: partitionCount }, (_, partition) => ({ envelopeId: id, partition }));
  return places as [EventPlace];
}

export function eventRoute(partitionCount: number): Route {
  return defineRoute({
    ...ADMIN,
    path: '/v1/admin/events/:eventId',
    summary: "Follow anyone's event to its outcome, its dead letter and its trace",
    params: Type.Object({ eventId: Type.String() }),
    response: EventSchema,
    async handle({ node, params }): Promise<EventReport> {
      const places = placesOf(params.eventId, partitionCount);
      const outcomes = await loadOutcomes(node.adminDb, places);
      const index = outcomes.findIndex(Boolean);
      const { status, result, error, traceId } = outcomes[index] ?? {};
      const id = places[0].envelopeId;
      // A dead letter outlives its outcome, and one from the wrong partition never had any.
      const letter = !status || status === 'failed' ? await findDeadLetter(node.adminDb, id) : undefined;
      return {
        id,
        partition: places[index]?.partition ?? letter?.partition ?? null,
        status: status === 'pending' ? 'parked' : (status ?? (letter ? 'failed' : 'unknown')),
        result,
        error,
        traceId: traceId ?? letter?.traceId ?? null,
        deadLetter: letter ? summarise(letter) : null,
      };
    },
  });
}
