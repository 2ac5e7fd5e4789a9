// From what a handler asks of a scan to a range of entries.

import type { ScanOptions } from '../../api/actor-context.ts';
import { checkKeys, DefinitionError } from '../../platform/errors.ts';
import { keyProblem } from '../../protocol/plain-data.ts';
import { entryName, type Source } from '../../store/entries.ts';
import { justAfter, type Scan, toBytes } from './scans.ts';

const DEFAULT_LIMIT = 100;
const MAX_LIMIT = 1000;

/** The first name that follows all those with this prefix. */
function pastPrefix(prefix: string): string {
  const points = [...prefix.replace(/\u{10ffff}+$/u, '')];
  const next = (points.pop()?.codePointAt(0) as number) + 1;
  return points.join('') + String.fromCodePoint(next === 0xd800 ? 0xe000 : next);
}

export function readScan({ actorType, collection }: Source, options: ScanOptions, maxBytes: number): Scan {
  const subject = `Actor "${actorType}", a scan of ${collection}`;
  checkKeys(subject, options, 'from to prefix after reverse limit');
  const { from, to, prefix = '', after, reverse = false, limit = DEFAULT_LIMIT } = options;
  for (const [name, bound] of Object.entries({ from, to, prefix, after })) {
    const problem = bound !== undefined && bound !== '' && keyProblem(bound);
    if (problem) throw new DefinitionError(subject, `${name} ${problem}`, 'Give it a key, or leave it out.');
  }
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
    const remedy = `Use a whole number from 1 to ${MAX_LIMIT}, and go on with "after".`;
    throw new DefinitionError(subject, `its limit is ${limit}`, remedy);
  }

  const lows = [prefix, from, reverse || after === undefined ? undefined : justAfter(after)];
  const highs = [to, reverse ? after : undefined];
  const namesOf = (keys: (string | undefined)[]) =>
    keys.flatMap((key) => (key === undefined ? [] : toBytes(entryName(collection, key))));
  const low = namesOf(lows).sort().at(-1) as string;
  const high = [toBytes(pastPrefix(entryName(collection, prefix))), ...namesOf(highs)].sort()[0] as string;
  return { low, high, reverse: Boolean(reverse), limit, maxBytes };
}
