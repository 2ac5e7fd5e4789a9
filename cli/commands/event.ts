import type { EventReport } from '../../operations/admin/schemas.ts';
import { adminPath, callAdmin } from '../admin-client.ts';
import { fields, type OutputOptions, print } from '../terminal.ts';

export async function event(eventId: string, options: OutputOptions): Promise<void> {
  const report = await callAdmin<EventReport>(adminPath(['events', eventId]));
  const { id, partition, status, result, error, traceId, deadLetter } = report;
  print(report, options, () => [
    ...fields({
      id,
      partition,
      status,
      result,
      code: deadLetter?.code ?? error?.code,
      error: deadLetter?.error ?? error?.message,
      trace: traceId,
      'dead letter': deadLetter?.id,
    }),
    ...(status === 'unknown' ? ['It is still in the log, its outcome has expired, or it was never sent.'] : []),
  ]);
}
