import { numbersOf, type Runs } from './runs.ts';

export interface Violation {
  kind:
    | 'lost'
    | 'applied twice'
    | 'out of order'
    | 'never sent'
    | 'wrong state'
    | 'dead letter'
    | 'drift'
    | 'silent gap'
    | 'went back'
    | 'bad answer'
    | 'crash';
  detail: string;
}

/** What is only late looks like these, so they count once the time to settle is up. */
export const mayHeal = ({ kind }: Violation): boolean => kind === 'lost' || kind === 'wrong state';

/** What one writer saw. It sent the numbers from 1 to `sentCount`, each after the answer to the last. */
export interface Sent {
  writer: string;
  sentCount: number;
  /** No 202 came for these and they were not sent again, so each may be applied once, at any time, or never. */
  unanswered?: ReadonlySet<number>;
  isOrdered: boolean;
}

/** One violation of each kind at most, naming the first number that shows it. */
export function compare({ writer, sentCount, unanswered, isOrdered }: Sent, applied: Runs): Violation[] {
  const found = new Map<Violation['kind'], Violation>();
  const note = (kind: Violation['kind'], number: number) => {
    if (!found.has(kind)) found.set(kind, { kind, detail: `number ${number} of ${writer}, who sent ${sentCount}` });
  };
  const seen = new Uint8Array(sentCount + 1);
  let highest = 0;
  for (const number of numbersOf(applied)) {
    if (!(number >= 1 && number <= sentCount)) note('never sent', number);
    else if (seen[number]) note('applied twice', number);
    else if (isOrdered && number < highest && !unanswered?.has(number)) note('out of order', number);
    seen[number] = 1;
    highest = Math.max(highest, number);
  }
  for (let number = 1; number <= sentCount; number++) {
    if (!seen[number] && !unanswered?.has(number)) note('lost', number);
  }
  return [...found.values()];
}

/** For things that have no order, each described by one line. */
export function compareLines(kind: Violation['kind'], what: string, expected: string[], found: string[]): Violation[] {
  const surplus = new Map<string, number>();
  for (const line of expected) surplus.set(line, (surplus.get(line) ?? 0) - 1);
  for (const line of found) surplus.set(line, (surplus.get(line) ?? 0) + 1);
  return [...surplus]
    .filter(([, count]) => count !== 0)
    .map(([line, count]) => ({ kind, detail: `${what}: ${count > 0 ? 'unexpected' : 'missing'} ${line}` }));
}
