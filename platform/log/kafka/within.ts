/** Rejects when `work` has not settled in time. The work itself goes on. */
export function within<Result>(timeoutMs: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error('Kafka did not answer in time')), timeoutMs);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
