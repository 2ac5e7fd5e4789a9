import { hash } from 'node:crypto';
import type { Sql } from '../platform/database/database.ts';

export const LONGEST_PAGE_AGE_MS = 60_000;

/** A cached answer that is the same for every reader, such as a list's page or a set of counters. */
export interface View<Key = never, Value = unknown, Proof = unknown> {
  readonly name: string;
  /** For answers that change with time alone, or with rows that raise no channel. */
  readonly maxAgeMs: number;
  /** A page is dropped on every node when this channel's version rises. */
  channel(key: Key): string;
  /** One JSON value for each request, in order. `cursor` is the channel's, for the client to subscribe from. */
  load(sql: Sql, requests: PageRequest<Key, Proof>[], now: number): Promise<Value[]>;
  /**
   * Lets a page that a crowd reads trail its channel by under half a second, so that readers never wait for its load. The
   * number must rise when something is taken back: no page of that channel with a lower one is served after it.
   */
  revision?(value: Value): number;
  /** For pages that have reached `maxAgeMs`: which of them are still right, and so need no load. */
  renew?(sql: Sql, proofs: Proof[], now: number): Promise<boolean[]>;
}

export interface PageRequest<Key, Proof> {
  key: Key;
  cursor: string;
  /** Keeps some small plain data with the page, for `renew` to judge it by. */
  keep(proof: Proof): void;
}

/** A view's answer as ready-made bytes. A route that returns it sends them with an ETag. */
export class Page<Value = unknown> {
  readonly bytes: Buffer;
  /** The channel's version before the load: the page shows at least that. */
  readonly version: number;
  /** The version after the load: the page shows at most that. */
  readonly latestVersion: number;
  readonly proof: unknown;
  /** When it was loaded, or last renewed. */
  checkedAt: number;
  #etag: string | undefined;
  #value: Value | undefined;

  constructor(bytes: Buffer, version: number, latestVersion: number, checkedAt: number, proof?: unknown) {
    this.bytes = bytes;
    this.version = version;
    this.latestVersion = latestVersion;
    this.checkedAt = checkedAt;
    this.proof = proof;
  }

  get etag(): string {
    this.#etag ??= `"${hash('sha1', this.bytes, 'base64url')}"`;
    return this.#etag;
  }

  /** Shared by all readers: do not change it. */
  get value(): Value {
    this.#value ??= JSON.parse(this.bytes.toString());
    return this.#value as Value;
  }
}

export interface Views {
  /** From process memory, without a promise, or else from Redis, or else from Postgres. */
  get<Key, Value>(view: View<Key, Value>, key: Key): Page<Value> | Promise<Page<Value>>;
  /** Loads the page on this node whenever it is outdated, for this long. */
  keepFresh<Key>(view: View<Key>, key: Key, forMs: number): void;
}
