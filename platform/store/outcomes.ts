import { decode, encode } from '../../protocol/codec.ts';
import type { Outcome } from '../../protocol/envelope.ts';
import type { EventPlace } from '../../protocol/ids.ts';
import { columns } from '../database/columns.ts';
import type { Sql } from '../database/database.ts';

export interface StoredOutcome extends Outcome {
  traceId?: string;
}

/** The commonest outcome takes no space. */
export function packOutcome(outcome: StoredOutcome): Buffer | null {
  const isBare = outcome.status === 'applied' && outcome.result === undefined && outcome.traceId === undefined;
  return isBare ? null : encode(outcome);
}

export async function loadOutcomes(sql: Sql, places: readonly EventPlace[]): Promise<(StoredOutcome | undefined)[]> {
  const outcomes = new Array<StoredOutcome | undefined>(places.length).fill(undefined);
  if (places.length === 0) return outcomes;
  const rows = await sql.query<{ place: number; body: Buffer | null }>(
    `select wanted.place::int, found.body
     from unnest($1::smallint[], $2::uuid[]) with ordinality as wanted(partition, id, place),
       lateral (select body from hubbub.outcomes where partition = wanted.partition and id = wanted.id limit 1) found`,
    columns(
      places,
      (place) => place.partition,
      (place) => place.envelopeId,
    ),
  );
  for (const { place, body } of rows) outcomes[place - 1] = body ? decode(body) : { status: 'applied' };
  return outcomes;
}
