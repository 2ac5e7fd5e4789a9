import { NAME } from '../protocol/envelope.ts';

/** Anything can be thrown. */
export function toError(thrown: unknown): Error {
  if (thrown instanceof Error) return thrown;
  return new Error(typeof thrown === 'string' ? thrown : `A ${typeof thrown} was thrown instead of an Error.`);
}

/** A mistake in an actor, a projection or a feature. */
export class DefinitionError extends Error {
  override name = 'DefinitionError';

  constructor(subject: string, problem: string, remedy: string) {
    super(`${subject}: ${problem}. ${remedy}`);
  }
}

export function checkName(subject: string, name: unknown): void {
  if (typeof name === 'string' && NAME.test(name)) return;
  const remedy = 'Start with a letter, then use up to 47 letters, digits, dashes and underscores.';
  throw new DefinitionError(subject, `${JSON.stringify(name)} is not a valid name`, remedy);
}

/** A config is not type-checked when it loads, and a misspelt `checks` or `allow` must not pass in silence. */
export function checkKeys(subject: string, definition: object, known: string): void {
  const keys = known.split(' ');
  const unknown = Object.keys(definition).find((key) => !keys.includes(key));
  if (unknown) throw new DefinitionError(subject, `"${unknown}" is not an option`, `Use ${keys.join(', ')}.`);
}
