import type { Database } from '../database.ts';
import { createEmptyPglite } from './empty-database.ts';
import { EmbeddedServer } from './server.ts';
import { startParams } from './start-params.ts';

/** For tests: an empty database on this thread, gone once it is closed. */
export async function openInMemory(): Promise<Database> {
  const server = new EmbeddedServer(await createEmptyPglite({ startParams: startParams({ fsync: 'off' }) }));
  const client = server.connect();
  let closed: Promise<void> | undefined;
  return {
    query: (text, params) => client.query(text, params),
    transaction: (work) => client.transaction(work),
    batch: (statements) => client.batch(statements),
    close() {
      closed ??= client.close().then(() => server.close());
      return closed;
    },
  };
}
