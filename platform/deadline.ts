/** Rejects if `work` has not settled in time. The work itself goes on. */
export async function withDeadline<Result>(
  work: Promise<Result>,
  limitMs: number,
  who = 'The database',
): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`${who} did not answer within ${limitMs} ms.`)), limitMs);
  });
  try {
    return await Promise.race([work, deadline]);
  } finally {
    clearTimeout(timer);
  }
}
