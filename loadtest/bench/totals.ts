// Hubbub and every peer that keeps rows answer GET /totals/NAME from those rows.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Client } from '../lab/client.ts';

const WAIT_LIMIT_MS = 300_000;

export const BENCHED = { config: fileURLToPath(new URL('./hubbub.config.js', import.meta.url)) };

export type Total = 'likes' | 'targetLikes' | 'replies' | 'comments' | 'commentsByDay' | 'commentRows';

export const readTotal = async (client: Client, name: Total): Promise<number> =>
  (await client.call<{ total: number }>('GET', `/totals/${name}`)).total;

/** Gives the time at which the total was seen to be right. A total that is too high is an error. */
export async function awaitTotal(client: Client, name: Total, expected: number): Promise<number> {
  for (const giveUpAt = Date.now() + WAIT_LIMIT_MS; ; ) {
    const askedAt = Date.now();
    const total = await readTotal(client, name);
    if (total === expected) return askedAt;
    if (total > expected || askedAt > giveUpAt) throw new Error(`The rows hold ${total} ${name}, not ${expected}.`);
    // Asking must not take much from the work that is waited for.
    await sleep(Math.min(250, Math.max(20, 4 * (Date.now() - askedAt))));
  }
}
