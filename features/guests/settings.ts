import { type Static, Type } from '../../index.ts';

const Count = Type.Optional(Type.Integer({ minimum: 1, maximum: 1_000_000_000 }));
const Rates = Type.Optional(Type.Object({ perMinute: Count, perDay: Count }));

const Choices = Type.Object({
  /** Your own actors that guests may write to. */
  actors: Type.Optional(Type.Array(Type.String())),
  perAddress: Type.Optional(Type.Object({ identities: Rates, comments: Rates, writes: Rates })),
});

/** The config's `guests`. */
export const GuestsSetting = Type.Union([Type.Boolean(), Choices]);
export type GuestChoices = Static<typeof Choices>;
