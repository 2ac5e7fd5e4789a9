import { columns } from '../platform/database/columns.ts';
import type { Row, Sql, Statement } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { getOrCreate } from '../platform/maps.ts';

export interface ChannelEvent {
  kind: string;
  [field: string]: unknown;
}

/** A channel is named `kind:key`. */
export const channelKind = (channel: string): string => channel.split(':', 1)[0] as string;

/** What one commit published on one channel. */
export interface Frame {
  channel: string;
  version: number;
  /** The channel's version just before. Versions rise, but not by one. */
  previous: number;
  /** A JSON array. */
  events: string;
  traceparents?: string[];
}

/** Gathers what one transaction publishes into one frame a channel. */
export class FrameBuilder {
  readonly #drafts = new Map<string, { events: string[]; kept: string[]; traceparents: Set<string> }>();

  get channels(): string[] {
    return [...this.#drafts.keys()];
  }

  /** Without an event, it only raises the channel's version. */
  add(channel: string, eventJson?: string, traceparent?: string, keptJson = eventJson): void {
    const draft = getOrCreate(this.#drafts, channel, () => ({ events: [], kept: [], traceparents: new Set<string>() }));
    if (eventJson) draft.events.push(eventJson);
    if (keptJson) draft.kept.push(keptJson);
    if (traceparent) draft.traceparents.add(traceparent);
  }

  /** The row lock on a channel orders its publishers. Locks are taken in name order, so they cannot deadlock. */
  statement(historyLength: number, now: number): Statement | undefined {
    if (this.#drafts.size === 0) return undefined;
    return {
      text: prepared(`with draft as (select * from unnest($1::text[], $2::text[]) as draft(channel, events)),
        raised as (
          insert into hubbub.channels as old (name, version)
          select channel, hubbub.next_version(0) from draft order by channel collate "C"
          on conflict (name) do update
          set version = hubbub.next_version(old.version), previous = old.version, frame_count = old.frame_count + 1
          returning name, version, previous, frame_count),
        -- Grouping pairs them up in linear time, whatever the plan. A join might be a nested loop.
        halves as (select *, null as events from raised union all select channel, null, null, null, events from draft)
        insert into hubbub.frames (channel, slot, version, previous, written_at, events)
        select name, max(frame_count) % $3::int, max(version), max(previous), $4::bigint, max(events collate "C")
        from halves group by name
        on conflict (channel, slot) do update
        set version = excluded.version, previous = excluded.previous, written_at = excluded.written_at, events = excluded.events
        returning channel, version, previous`),
      params: [
        ...columns(
          this.channels,
          (channel) => channel,
          (channel) => this.#json(channel, 'kept'),
        ),
        historyLength,
        now,
      ],
    };
  }

  /** Takes the rows that `statement` gave. */
  frames(rows: readonly Row[]): Frame[] {
    return (rows as Omit<Frame, 'events'>[]).map(({ channel, version, previous }) => ({
      channel,
      version,
      previous,
      events: this.#json(channel, 'events'),
      traceparents: [...(this.#drafts.get(channel)?.traceparents ?? [])],
    }));
  }

  #json(channel: string, form: 'events' | 'kept'): string {
    return `[${this.#drafts.get(channel)?.[form].join(',')}]`;
  }
}

/** A channel that nothing was published on is at version 0. */
export async function loadVersions(sql: Sql, channels: readonly string[]): Promise<number[]> {
  const rows = await sql.query<{ name: string; version: number }>(
    prepared('select name, version from hubbub.channels where name = any($1::text[])'),
    [channels],
  );
  const versions = new Map(rows.map(({ name, version }) => [name, version]));
  return channels.map((channel) => versions.get(channel) ?? 0);
}

type Link = Pick<Frame, 'version' | 'previous'>;

async function loadChain<Found extends Link>(sql: Sql, fields: string, channel: string, after: number, upTo: number) {
  if (after >= upTo) return after === upTo ? [] : undefined;
  const frames = await sql.query<Found>(
    `select ${fields} from hubbub.frames where channel = $1 and version > $2 and version <= $3 order by version`,
    [channel, after, upTo],
  );
  const isLinked = frames.every(({ previous }, index) => previous === (frames[index - 1]?.version ?? after));
  return isLinked && frames.at(-1)?.version === upTo ? frames : undefined;
}

/** Every frame after one version up to another, or undefined if the history does not lead from the one to the other. */
export function loadFrames(sql: Sql, channel: string, after: number, upTo: number): Promise<Frame[] | undefined> {
  return loadChain<Frame>(sql, 'channel, version, previous, events', channel, after, upTo);
}

/** Whether `loadFrames` would find them all. */
export async function hasFrames(sql: Sql, channel: string, after: number, upTo: number): Promise<boolean> {
  return (await loadChain(sql, 'version, previous', channel, after, upTo)) !== undefined;
}

/** Removes the events with these ids from the channel's frames, apart from one that was just published. */
export function retraction(channel: string, ids: readonly string[], published: readonly Frame[]): Statement {
  return {
    text: `update hubbub.frames set events = (
        select '[' || coalesce(string_agg(event::text, ',' order by place), '') || ']'
        from json_array_elements(events::json) with ordinality as listed(event, place)
        where not coalesce(event ->> 'id' = any($2::text[]), false))
      where channel = $1 and version <> $3
        and (cardinality($2::text[]) > 8 or exists (select from unnest($2::text[]) id where strpos(events, to_json(id)::text) > 0))`,
    params: [channel, ids, published.find((frame) => frame.channel === channel)?.version ?? -1],
  };
}
