// What went wrong, in the words of the screen and not of the API.
import { isUncertain } from '../../client/http.ts';
import { HubbubError } from '../../client/index.ts';
import { counted } from './format.tsx';

const BY_CODE: Record<string, string> = {
  unreachable: 'Hubbub cannot be reached.',
  bad_answer: 'Something other than Hubbub answered, such as a proxy.',
  unavailable: 'Hubbub cannot reach its database or its log.',
  overloaded: 'Hubbub is overloaded.',
  internal_error: "Hubbub failed. The node's log has the cause.",
  forbidden: 'Your roles do not allow that.',
  body_too_large: 'That is too much to send at once.',
  invalid_cursor: 'This list has changed. Open it again.',
  already_claimed: 'Another agent has this chat.',
  session_closed: 'This chat is closed.',
};

/** By the name that the API has for a field. */
const FIELDS: Record<string, string> = {
  actor: 'The actor type',
  add: 'A word',
  authorId: 'The author id',
  by: '“Done by”',
  eventId: 'The event id',
  q: 'What you search for',
  remove: 'A word',
  session: "The chat's id",
  text: 'The message',
  until: 'The end of the ban',
  userId: 'The user id',
};

/** `reason`, of `body.reason`. */
export const fieldOf = (error: unknown): string | undefined =>
  error instanceof HubbubError ? /^(?:body|query|path)\.(\w+)/.exec(error.field ?? '')?.[1] : undefined;

function describeField(name: string, rule: string): string {
  const subject = FIELDS[name] ?? `The ${name}`;
  const [, limit, unit] = /(?:at most|more than) (\d+) (character|byte|item)s/.exec(rule) ?? [];
  if (unit === 'item') return `That is too many. Send up to ${limit} at once.`;
  if (unit) return `${subject} is too long. Keep it to ${counted(Number(limit), unit)}.`;
  return /^must (match|be equal)/.test(rule) ? `${subject} is not valid.` : `${subject} ${rule}`;
}

/** A code that has no words here, such as one from an app's own check, is shown as the server put it. */
export function describeError(error: unknown): string {
  if (!(error instanceof HubbubError)) return error instanceof Error ? error.message : String(error);
  const { code, message, status, field, retryAfterMs = 1000 } = error;
  if (Object.hasOwn(BY_CODE, code)) return BY_CODE[code] as string;
  if (status === 429) return `That was too fast. Try again in ${counted(Math.ceil(retryAfterMs / 1000), 'second')}.`;
  const name = fieldOf(error);
  return name && message.startsWith(`${field} `) ? describeField(name, message.slice(`${field} `.length)) : message;
}

/** For something that was meant to make a change. */
export function describeFailedAction(error: unknown): string {
  const isOpen = error instanceof HubbubError && isUncertain(error) && error.code !== 'overloaded';
  return `${describeError(error)}${isOpen ? ' This may or may not have been done.' : ''}`;
}
