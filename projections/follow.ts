import type { Projection } from '../api/define-projection.ts';
import type { Clock } from '../platform/clock.ts';
import { runAll } from '../platform/database/bulk.ts';
import type { Sql } from '../platform/database/database.ts';
import { childTraceparent } from '../platform/telemetry/spans.ts';
import type { TurnMarker } from '../platform/workers/turn-marker.ts';
import { type Frame, retraction } from '../store/channels.ts';
import { sourcesOf } from '../store/copies.ts';
import type { WantedPage } from '../store/pages.ts';
import type { OutboxPage } from './outbox.ts';
import { readOutbox } from './outbox.ts';

/** Frames do not know which change led to which event, so past a few channels traces stop at the projection. */
const MAX_TRACED_CHANNELS = 4;

export interface Projecting {
  projection: Projection;
  marker: TurnMarker;
  clock: Clock;
  channelHistory: number;
}

export interface Followed {
  page: OutboxPage;
  frames: Frame[];
  warmings: WantedPage[];
  /** The projection's own span under each traced turn. */
  spans: { parent: string; self: string }[];
}

/** Applies the next page of changes to a live copy. Call it in a transaction. */
export async function follow(tx: Sql, projecting: Projecting, copy: number): Promise<Followed> {
  const { projection, marker, clock, channelHistory } = projecting;
  const page = await readOutbox(tx, { copy, sources: sourcesOf(projection) });
  const output = page.changes.applyTo(projection, marker, copy);
  const spans = [...page.traceparents].map((parent) => ({ parent, self: childTraceparent(parent) }));
  const { channels } = output.frames;
  for (const channel of channels.length <= MAX_TRACED_CHANNELS ? channels : []) {
    for (const { self } of spans) output.frames.add(channel, undefined, self);
  }

  await runAll(tx, [...output.statements(), ...page.advance]);
  const publishing = output.frames.statement(channelHistory, clock());
  const frames = publishing ? output.frames.frames(await tx.query(publishing.text, publishing.params)) : [];
  // After publishing, whose lock on each channel keeps other writers away from its frames.
  await runAll(
    tx,
    [...output.retractions].map(([channel, ids]) => retraction(channel, ids, frames)),
  );
  return { page, frames, spans, warmings: output.warmings };
}
