import { Key, type TSchema, Type } from '../../index.ts';
import { isBlank } from './tokens.ts';

export const UserId = Key(256, "A user's id: the token's sub.");
export const TargetId = Key(512, "The adopter's id for a video, post or page.");
export const Time = Type.String({ format: 'date-time' });
export const Nothing = Type.Object({});

export const Nullable = <Schema extends TSchema>(schema: Schema) => Type.Union([schema, Type.Null()]);
export const isoTime = (epochMs: number): string => new Date(epochMs).toISOString();

/** Code points, with CRLF as one: a browser's text box holds LF where its form sends CRLF. */
export function countCharacters(text: string): number {
  let count = 0;
  for (const _ of text.replaceAll('\r\n', '\n')) count++;
  return count;
}

/** What a user writes. It is stored as sent. */
export function UserText(maxCharacters: number, { mayBeBlank = false } = {}) {
  const text = Type.String({ description: `Plain text of at most ${maxCharacters} characters.` });
  const fitting = Type.Refine(
    text,
    (value) => value.length <= maxCharacters || countCharacters(value) <= maxCharacters,
    () => `must be at most ${maxCharacters} characters`,
  );
  return Type.Refine(
    fitting,
    (value) => mayBeBlank || !isBlank(value),
    () => 'must not be blank',
  );
}

export const GUEST_PREFIX = 'guest:';
export const isGuestId = (userId: string): boolean => userId.startsWith(GUEST_PREFIX);
