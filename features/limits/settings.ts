import { type Static, Type } from '../../index.ts';

const Count = Type.Optional(Type.Integer({ minimum: 1, maximum: 1_000_000_000 }));
const Rates = Type.Optional(Type.Object({ perSecond: Count, perMinute: Count, perDay: Count }));

/** The config's `limits`. Whatever is left out keeps its default. */
export const LimitsSetting = Type.Union([
  Type.Object({
    /** All writes together. */
    overall: Type.Optional(Type.Object({ perSecond: Count })),
    /** Each user's new comments. */
    comments: Rates,
    /** Each user's other writes. */
    writes: Rates,
    /** New comments under each target. The comments feature enforces it. */
    target: Type.Optional(Type.Object({ perHour: Count })),
  }),
  // Last, since a mismatch is explained by the first choice.
  Type.Literal(false),
]);
export type Limits = Exclude<Static<typeof LimitsSetting>, false>;

export interface Window {
  limit: number;
  lengthMs: number;
  unit: string;
}

export interface Allowance {
  name: 'comments' | 'writes';
  windows: Window[];
  /** How long a retry under the same Idempotency-Key is free. Each such key takes memory for that long. */
  freeRetryMs: number;
}

export interface Policy {
  overallPerSecond: number;
  allowances: Record<Allowance['name'], Allowance>;
}

const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;

const windowsOf = (rates: Required<NonNullable<Limits['writes']>>): Window[] => [
  { limit: rates.perSecond, lengthMs: 1000, unit: 'second' },
  { limit: rates.perMinute, lengthMs: MINUTE_MS, unit: 'minute' },
  { limit: rates.perDay, lengthMs: DAY_MS, unit: 'day' },
];

export function policyOf({ overall, comments, writes }: Limits): Policy {
  return {
    overallPerSecond: overall?.perSecond ?? 50_000,
    allowances: {
      comments: {
        name: 'comments',
        windows: windowsOf({ perSecond: 1, perMinute: 5, perDay: 50, ...comments }),
        freeRetryMs: DAY_MS,
      },
      writes: {
        name: 'writes',
        windows: windowsOf({ perSecond: 100, perMinute: 1000, perDay: 20_000, ...writes }),
        freeRetryMs: 10 * MINUTE_MS,
      },
    },
  };
}
