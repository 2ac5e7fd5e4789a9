import { defineEffect, FinalError } from 'hubbub';

export interface Charge {
  buyer: string;
  card: string;
  cents: number;
}

/** A declined card is an answer, not a failure: it is certain that no money moved. */
export type ChargeResult = { status: 'paid'; receipt: string } | { status: 'declined' };

export const charge = defineEffect({
  timeoutMs: 5000,
  retries: 8,
  concurrency: 50,
  async run(input: Charge, { key, signal, traceparent }): Promise<ChargeResult> {
    const response = await fetch(`${process.env.PAYMENTS_URL ?? 'http://127.0.0.1:8090'}/charges`, {
      method: 'POST',
      // The key is the same after a retry or a crash, so the service charges once.
      headers: { 'content-type': 'application/json', 'idempotency-key': key, ...(traceparent && { traceparent }) },
      body: JSON.stringify(input),
      signal,
    });
    const text = await response.text();
    if (response.ok) return { status: 'paid', receipt: JSON.parse(text).receipt };
    if (response.status === 402) return { status: 'declined' };
    const isPassing = response.status >= 500 || response.status === 429;
    throw new (isPassing ? Error : FinalError)(`The payment service answered ${response.status}.`);
  },
});
