// Plays the payment provider: top-up.ts USER COINS
import { randomUUID } from 'node:crypto';
import { signedHeaders } from 'hubbub';

const [user, coins] = process.argv.slice(2);
const payment = randomUUID();
const body = JSON.stringify({ payment, user, coins: Number(coins) });
const headers = { ...signedHeaders(process.env.PAYMENTS_SECRET ?? '', payment, body), prefer: 'wait=5' };
const url = `${process.env.HUBBUB_URL ?? 'http://127.0.0.1:8080'}/hooks/payments`;
console.log(await (await fetch(url, { method: 'POST', headers, body })).text());
