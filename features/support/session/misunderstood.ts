// The messages that the bot did not understand, for staff to teach it from. They go when their session does.
import { hash } from 'node:crypto';
import { defineProjection, defineRoute, type NodeServices, type Projection, Type } from '../../../index.ts';
import { defineCursors, isoTime, ListOf, listQuery, Time, toList, Whole } from '../../common/index.ts';
import { normalise } from '../intents/terms.ts';
import type { SessionActor } from './actor.ts';

const DAY_MS = 86_400_000;
const MAX_DOWNLOAD_ROWS = 5000;

export const misunderstoodProjection = (actor: SessionActor): Projection =>
  defineProjection({
    name: 'supportMisunderstood',
    tables: `
      create table support_misunderstood (
        session_id text, message_id text, wording text not null, text text not null, at bigint not null,
        primary key (session_id, message_id));
      create index on support_misunderstood (at)`,
    sources: { messages: actor.collections.misunderstood },
    apply({ messages }, out) {
      for (const { actorKey, key, after } of messages) {
        const row = { session_id: actorKey, message_id: key };
        if (!after) out.delete('support_misunderstood', row);
        else out.upsert('support_misunderstood', row, { ...after, wording: hash('sha1', normalise(after.text)) });
      }
    },
  });

async function mostFrequent(node: NodeServices, days: number, limit: number, offset = 0) {
  const rows = await node.adminDb.query<{ text: string; count: number; at: number }>(
    `select mode() within group (order by text) as text, count(*)::int as count, max(at) as at
     from support_misunderstood where at >= $1 group by wording order by 2 desc, 3 desc, wording limit $2 offset $3`,
    [Math.floor(node.clock()) - days * DAY_MS, limit, offset],
  );
  return rows.map(({ text, count, at }) => ({ text: text.trim(), count, lastAt: isoTime(at) }));
}

/**
 * A spreadsheet runs a cell that starts like a formula, so that gets an apostrophe, which the classifier ignores. So
 * does whatever follows a character at which a spreadsheet in another locale would part the cell.
 */
function toCell(text: string): string {
  const line = text.replaceAll(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ');
  return `"${line.replaceAll(/(^|[;,])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'").replaceAll('"', '""')}"`;
}

const days = Type.Integer({ minimum: 1, maximum: 3650, default: 30, description: 'How far back to count.' });
const cursors = defineCursors('misunderstood', Whole);

export const misunderstoodRoutes = [
  defineRoute({
    path: '/v1/support/misunderstood',
    summary: 'List the messages that the bot did not understand, most frequent first',
    allow: ['agent', 'admin'],
    query: Type.Object({ ...listQuery, days }),
    response: ListOf(Type.Object({ text: Type.String(), count: Type.Integer(), lastAt: Time })),
    async handle({ node, query: { days, limit, cursor } }) {
      const offset = cursors.read(cursor) ?? 0;
      return toList(await mostFrequent(node, days, limit + 1, offset), limit, () => cursors.write(offset + limit));
    },
  }),
  defineRoute({
    path: '/v1/support/misunderstood.csv',
    summary: 'Download the messages that the bot did not understand, as CSV for `hubbub intents eval`',
    allow: ['agent', 'admin'],
    query: Type.Object({ days }),
    response: Type.Unknown({ description: 'CSV in UTF-8, with the columns text, intent, count and lastAt.' }),
    async handle({ node, query, setHeader }) {
      const rows = await mostFrequent(node, query.days, MAX_DOWNLOAD_ROWS);
      const lines = rows.map(({ text, count, lastAt }) => `${toCell(text)},oos,${count},${lastAt}\r\n`);
      setHeader('content-type', 'text/csv; charset=utf-8');
      setHeader('content-disposition', 'attachment; filename="misunderstood.csv"');
      // Without the byte order mark, Excel garbles Chinese.
      return Buffer.from(`\ufefftext,intent,count,lastAt\r\n${lines.join('')}`);
    },
  }),
];
