import { type Static, Type } from '../../index.ts';

const Count = Type.Optional(Type.Integer({ minimum: 1, maximum: 1_000_000_000 }));
export const Rates = Type.Object({ perSecond: Count, perMinute: Count, perDay: Count });
export type Rates = Static<typeof Rates>;

/** The config's `limits`. Whatever is left out keeps its default. */
export const LimitsSetting = Type.Union([
  Type.Object({
    /** All writes together. */
    overall: Type.Optional(Type.Object({ perSecond: Count })),
    /** Each user's new comments. */
    comments: Type.Optional(Rates),
    /** Each user's other writes. */
    writes: Type.Optional(Rates),
    /** Each reader's searches. The comments feature enforces it. */
    searches: Type.Optional(Rates),
    /** New comments under each target. The comments feature enforces it. */
    target: Type.Optional(Type.Object({ perHour: Count })),
  }),
  // Last, since a mismatch is explained by the first choice.
  Type.Literal(false),
]);
export type Limits = Exclude<Static<typeof LimitsSetting>, false>;

export const DAY_MS = 86_400_000;
