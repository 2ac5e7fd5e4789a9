import { checkName } from '../platform/errors.ts';
import type { View } from '../store/view.ts';
import { LONGEST_PAGE_AGE_MS } from '../store/view.ts';

/** A key is any JSON value. Two keys name the same page when their JSON is the same. */
export function defineView<Key, Value, Proof = never>(
  definition: Omit<View<Key, Value, Proof>, 'maxAgeMs'> & { maxAgeMs?: number },
): View<Key, Value> {
  checkName(`View "${definition.name}"`, definition.name);
  return { ...definition, maxAgeMs: definition.maxAgeMs ?? LONGEST_PAGE_AGE_MS };
}
