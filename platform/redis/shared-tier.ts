export const EPOCH_KEY = 'cache-epoch';

export interface Versioned {
  version: number;
  value: Buffer;
}

export interface CacheWrite extends Versioned {
  key: string;
  ttlMs: number;
}

/** Never the only copy of anything: while it is away, reads miss and writes are dropped. Nothing here rejects. */
export interface SharedCache {
  /** False on a single node, where there is nobody to share with and every read misses. */
  readonly enabled: boolean;
  /** Changes whenever the cache is emptied for an erasure. Note it before loading a value, and pass it to `put`. */
  readonly epoch: string;
  get(keys: readonly string[]): Promise<(Versioned | undefined)[]>;
  has(keys: readonly string[]): Promise<boolean[]>;
  /** Never replaces a higher version, or writes for a past epoch. With `keepExpiry`, a key keeps its time to live. */
  put(writes: readonly CacheWrite[], options?: { epoch?: string; keepExpiry?: boolean }): Promise<void>;
}

/** Hints between roles and nodes. This process always hears its own, at once; other nodes may miss any. */
export interface Bus {
  publish(topic: string, payload: Buffer): void;
  /** Publishes each of a parcel's messages. A node is sent only those whose topic it listens to. */
  publishParcel(parcel: Buffer): void;
  /** Returns the function that unsubscribes. */
  subscribe(topic: string, listener: (payload: Buffer) => void): () => void;
  /** For each topic, how many nodes listen to it. Empty while that cannot be told. */
  countListeners(topics: readonly string[]): Promise<number[]>;
  /** Called after the link to other nodes comes back, when hints may have been missed. */
  onReconnect(listener: () => void): void;
}

export interface SharedTier {
  cache: SharedCache;
  bus: Bus;
  close(): Promise<void>;
}
