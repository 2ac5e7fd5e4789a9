import { type Static, Type } from '../../../index.ts';
import { UserText } from '../../common/index.ts';

const Words = Type.Optional(Type.Array(UserText(100)));
export const wordListFields = { block: Words, review: Words, allow: Words };

export const ModerationSetting = Type.Object({
  ...wordListFields,
  /** Holds every comment and edit until a moderator approves it. */
  approveAll: Type.Optional(Type.Boolean()),
  flooding: Type.Optional(
    Type.Object({
      repeats: Type.Optional(Type.Integer({ minimum: 1, maximum: 1000 })),
      seconds: Type.Optional(Type.Integer({ minimum: 1, maximum: 86_400 })),
    }),
  ),
  check: Type.Optional(
    Type.Object({
      url: Type.String({ format: 'uri', pattern: '^https?://' }),
      secret: Type.Optional(Type.String({ pattern: '^whsec_[A-Za-z0-9+/]{32,}={0,2}$' })),
      timeoutMs: Type.Optional(Type.Integer({ minimum: 1, maximum: 600_000 })),
      retries: Type.Optional(Type.Integer({ minimum: 0, maximum: 20 })),
    }),
  ),
});
export type ModerationSettings = Static<typeof ModerationSetting>;
