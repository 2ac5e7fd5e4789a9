import { defineRoute, type Static, Type } from '../../index.ts';
import { ExtrasSetting, extrasRules, MAX_ATTACHMENTS } from './extras.ts';

const whole = (minimum: number, maximum: number) => Type.Optional(Type.Integer({ minimum, maximum }));

export const CommentsSetting = Type.Object({
  maxCharacters: whole(1, 10_000),
  editWindowSeconds: whole(0, 1_000_000_000),
  ...ExtrasSetting.properties,
  hot: Type.Optional(
    Type.Object({
      likeWeight: whole(0, 1000),
      replyWeight: whole(0, 1000),
      freshnessWeight: whole(0, 100_000),
      halfLifeHours: Type.Optional(Type.Number({ minimum: 0.0001, maximum: 10_000 })),
    }),
  ),
});

export function commentSettings({
  maxCharacters,
  editWindowSeconds,
  hot,
  ...extras
}: Static<typeof CommentsSetting> = {}) {
  return {
    maxCharacters: maxCharacters ?? 2000,
    editWindowMs: (editWindowSeconds ?? 900) * 1000,
    extras: extrasRules(extras),
    hot: {
      likeWeight: hot?.likeWeight ?? 1,
      replyWeight: hot?.replyWeight ?? 3,
      freshnessWeight: hot?.freshnessWeight ?? 1000,
      halfLifeMs: (hot?.halfLifeHours ?? 12) * 3_600_000,
    },
  };
}

export type CommentSettings = ReturnType<typeof commentSettings>;
export type HotWeights = CommentSettings['hot'];

export const settingsRoute = ({ maxCharacters, editWindowMs, extras: { origins } }: CommentSettings) =>
  defineRoute({
    path: '/v1/comment-settings',
    summary: 'Get the limits that a client should apply before it sends a comment',
    allow: 'anyone',
    response: Type.Object({
      maxCharacters: Type.Integer(),
      editWindowSeconds: Type.Integer(),
      attachments: Type.Optional(Type.Object({ maxCount: Type.Integer(), origins: Type.Array(Type.String()) })),
    }),
    handle: () => ({
      maxCharacters,
      editWindowSeconds: editWindowMs / 1000,
      ...(origins.length > 0 && { attachments: { maxCount: MAX_ATTACHMENTS, origins } }),
    }),
  });
