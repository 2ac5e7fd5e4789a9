import { withDeadline } from '../../deadline.ts';

export const within = <Result>(timeoutMs: number, work: Promise<Result>): Promise<Result> =>
  withDeadline(work, timeoutMs, 'Kafka');
