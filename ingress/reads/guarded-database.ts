import type { Database, Sql, Transaction } from '../../platform/database/database.ts';
import { isProblem, problem } from '../../protocol/errors.ts';

/** SQLSTATE classes for connections, rollbacks, resources, locks, shutdowns and timeouts, and a read-only server. */
const PASSING_FAULT = /^(08|40|53|55|57|58|25006)/;

function refuseIfOutage(error: unknown): never {
  const { code = '', severity } = error as { code?: string; severity?: string };
  const isOurMistake = severity
    ? !PASSING_FAULT.test(code)
    : (error as Error).name !== 'Error' && (error as Error).name !== 'AggregateError';
  if (isProblem(error) || isOurMistake) throw error;
  throw problem('unavailable', 'The database cannot be reached, or did not answer in time.');
}

const guardSql = (sql: Sql): Sql => ({
  query: <Result>(text: string, params?: readonly unknown[]) => sql.query<Result>(text, params).catch(refuseIfOutage),
});

/** The same database, but an outage is a 503 that clients retry, and not a 500. */
export function guardDatabase(db: Database): Database {
  return {
    ...guardSql(db),
    transaction(work) {
      let thrownByWork: unknown;
      const guarded = async (tx: Transaction) => {
        try {
          return await work({ ...guardSql(tx), script: (text) => tx.script(text).catch(refuseIfOutage) });
        } catch (error) {
          thrownByWork = error;
          throw error;
        }
      };
      return db
        .transaction(guarded)
        .catch((error) => (error === thrownByWork ? Promise.reject(error) : refuseIfOutage(error)));
    },
    batch: (statements) => db.batch(statements).catch(refuseIfOutage),
    close: () => db.close(),
  };
}
