import { Problem } from '../../index.ts';
import type { Awaitable } from '../common/index.ts';

const PATIENCE_MS = 2000;

/** Undefined if the database is away or silent, since a cluster goes on accepting writes without it. */
export function unlessAway<Value>(reading: Awaitable<Value>): Awaitable<Value | undefined> {
  if (!(reading instanceof Promise)) return reading;
  return new Promise<Value | undefined>((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), PATIENCE_MS);
    void reading
      .then(resolve, (error) => (error instanceof Problem && error.status === 503 ? resolve(undefined) : reject(error)))
      .finally(() => clearTimeout(timer));
  });
}
