// Behind a pooler each transaction may get another session, which strangers use before and after it. So nothing is
// left in the session: settings are local to each transaction, and statements have no names.
import pg from 'pg';
import type { Statement } from './database.ts';

export interface TransactionOpening {
  /** For a transaction that is sent in one piece. */
  statements: Statement[];
  /** Takes no snapshot, so that the transaction can still choose another isolation level. */
  script: string;
}

const openings = new WeakMap<pg.ClientBase, TransactionOpening>();

/** Undefined for a connection that has a session of its own. */
export const poolerOpening = (client: pg.ClientBase): TransactionOpening | undefined => openings.get(client);

export function useThroughPooler(client: pg.ClientBase, settings: Record<string, string>, isReadOnly: boolean): void {
  const begin = `begin isolation level read committed${isReadOnly ? ' read only' : ''}`;
  const entries = Object.entries(settings);
  const calls = entries.map(([name, value]) => `set_config('${name}', ${pg.escapeLiteral(value)}, true)`);
  // SET would take a quoted list of schemas for one name.
  const sets = entries.map(([name, value]) => `set local ${name} = ${value.split(',').map(pg.escapeLiteral).join()}`);
  openings.set(client, {
    statements: [{ text: begin }, { text: `select where ${calls.join(' || ')} is null` }],
    script: [begin, ...sets].join(';'),
  });
}
