import { columns } from '../database/columns.ts';
import type { Row, Sql, Statement } from '../database/database.ts';
import { prepared } from '../database/prepared.ts';
import { getOrCreate } from '../maps.ts';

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
  /** A JSON array. */
  events: string;
  traceparents?: string[];
}

/** Gathers what one transaction publishes into one frame a channel. */
export class FrameBuilder {
  readonly #drafts = new Map<string, { events: string[]; traceparents: Set<string> }>();

  get channels(): string[] {
    return [...this.#drafts.keys()];
  }

  /** Without an event, it only raises the channel's version. */
  add(channel: string, eventJson?: string, traceparent?: string): void {
    const draft = getOrCreate(this.#drafts, channel, () => ({ events: [], traceparents: new Set<string>() }));
    if (eventJson) draft.events.push(eventJson);
    if (traceparent) draft.traceparents.add(traceparent);
  }

  /** The row lock on a channel orders its publishers. Locks are taken in name order, so they cannot deadlock. */
  statement(historyLength: number, now: number): Statement | undefined {
    if (this.#drafts.size === 0) return undefined;
    return {
      text: prepared(`with draft as (select * from unnest($1::text[], $2::text[]) as draft(channel, events)),
        raised as (
          insert into hubbub.channels as old select channel, 1 from draft order by channel collate "C"
          on conflict (name) do update set version = old.version + 1 returning name, version),
        -- Grouping pairs them up in linear time, whatever the plan. A join might be a nested loop.
        paired as (
          select name, max(version) as version, max(events collate "C") as events from (
            select name, version, null as events from raised union all select channel, null, events from draft) halves
          group by name)
        insert into hubbub.frames select name, version % $3::int, version, $4::bigint, events from paired
        on conflict (channel, slot) do update
        set version = excluded.version, written_at = excluded.written_at, events = excluded.events
        returning channel, version`),
      params: [
        ...columns(
          this.channels,
          (channel) => channel,
          (channel) => this.#events(channel),
        ),
        historyLength,
        now,
      ],
    };
  }

  /** Takes the rows that `statement` gave. */
  frames(rows: readonly Row[]): Frame[] {
    return (rows as { channel: string; version: number }[]).map(({ channel, version }) => ({
      channel,
      version,
      events: this.#events(channel),
      traceparents: [...(this.#drafts.get(channel)?.traceparents ?? [])],
    }));
  }

  #events(channel: string): string {
    return `[${this.#drafts.get(channel)?.events.join(',')}]`;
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

const FRAMES_BETWEEN = 'from hubbub.frames where channel = $1 and version > $2 and version <= $3';

/** Every frame after one version up to another, or undefined if the history no longer has them all. */
export async function loadFrames(sql: Sql, channel: string, after: number, upTo: number): Promise<Frame[] | undefined> {
  if (after >= upTo) return after === upTo ? [] : undefined;
  const frames = await sql.query<Frame>(`select channel, version, events ${FRAMES_BETWEEN} order by version`, [
    channel,
    after,
    upTo,
  ]);
  return frames.length === upTo - after ? frames : undefined;
}

/** Whether `loadFrames` would find them all. */
export async function hasFrames(sql: Sql, channel: string, after: number, upTo: number): Promise<boolean> {
  if (after >= upTo) return after === upTo;
  const [found] = await sql.query<{ count: number }>(`select count(*) ${FRAMES_BETWEEN}`, [channel, after, upTo]);
  return found?.count === upTo - after;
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
