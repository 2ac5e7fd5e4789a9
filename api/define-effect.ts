import { checkKeys, DefinitionError } from '../platform/errors.ts';

export interface EffectOptions {
  /** For one attempt. 10 s by default. */
  timeoutMs?: number;
  /** Attempts after the first. 4 by default. */
  retries?: number;
  /** The wait before the first retry, 250 ms by default. It doubles each time, and is then jittered by up to half. */
  backoffMs?: number;
  /** Calls at once in each worker. 256 by default. */
  concurrency?: number;
}

export interface EffectRequest<Input> {
  input: Input;
  /** The same on every attempt. Hand it to the other side as an idempotency key. */
  key: string;
  /** 1 for the first. */
  attempt: number;
  actorKey: string;
  /** Send it as a header to continue the trace. */
  traceparent: string | undefined;
}

export interface Effect<Input, Result> extends Required<EffectOptions> {
  readonly batchSize: number;
  readonly runAll: (requests: EffectRequest<Input>[], signal: AbortSignal) => Promise<(Result | Error)[]>;
}

/** Thrown by an effect when trying again cannot help. */
export class FinalError extends Error {
  override name = 'FinalError';
}

/** An effect whose calls are gathered. `run` gives one result, or one Error, for each request, in order. */
export function defineBatchedEffect<Input, Result>(
  definition: EffectOptions & {
    batchSize: number;
    run(requests: EffectRequest<Input>[], signal: AbortSignal): Promise<(Result | Error)[]>;
  },
): Effect<Input, Result> {
  checkKeys('An effect', definition, 'run timeoutMs retries backoffMs concurrency batchSize');
  const { batchSize, run, timeoutMs = 10_000, retries = 4, backoffMs = 250, concurrency = 256 } = definition;
  const options = { batchSize, timeoutMs, retries, backoffMs, concurrency };
  for (const [name, value] of Object.entries(options)) {
    const least = name === 'retries' || name === 'backoffMs' ? 0 : 1;
    if (Number.isInteger(value) && value >= least && value < 2 ** 31) continue;
    throw new DefinitionError('An effect', `${name} is ${value}`, `Use a whole number from ${least} up.`);
  }
  return { ...options, runAll: run };
}

/** An outside call. It runs at least once, outside any turn, and its result comes back as a message. */
export function defineEffect<Input, Result>(
  definition: EffectOptions & {
    run(input: Input, call: Omit<EffectRequest<Input>, 'input'> & { signal: AbortSignal }): Promise<Result>;
  },
): Effect<Input, Result> {
  return defineBatchedEffect<Input, Result>({
    ...definition,
    batchSize: 1,
    run: (requests, signal) =>
      Promise.all(requests.map(({ input, ...call }) => definition.run(input, { ...call, signal }))),
  });
}
