/** Numbers in the order in which they came, with each stretch of consecutive ones as its first and last. */
export type Runs = [first: number, last: number][];

export function extend(runs: Runs, number: number): Runs {
  const latest = runs.at(-1);
  if (latest?.[1] === number - 1) latest[1] = number;
  else runs.push([number, number]);
  return runs;
}

export function* numbersOf(runs: Runs): Generator<number> {
  for (const [first, last] of runs) for (let number = first; number <= last; number++) yield number;
}
