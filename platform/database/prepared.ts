import { hash } from 'node:crypto';
import { getOrCreate } from '../maps.ts';

const MARK = '/* prepared */ ';

/**
 * Marks a statement that runs often and reaches its rows through an index. Its plan, of index scans and nested loops,
 * is kept for some seconds. Its text must not vary with data. Look rows up with `lateral (… limit 1)`: given a plain
 * join, the planner may loop over the whole of a table that is empty now.
 */
export const prepared = (text: string): string => MARK + text;

const names = new Map<string, string>();

/** Empty for any other statement. It depends on the text alone, since embedded connections share one session. */
export const preparedName = (text: string): string =>
  text.startsWith(MARK) ? getOrCreate(names, text, () => hash('sha1', text, 'base64url')) : '';

const PLANNING = {
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
};

function setLocally(toSql: (value: string) => string): string {
  const calls = Object.entries(PLANNING).map(([name, value]) => `set_config('${name}', ${toSql(value)}, true)`);
  return prepared(`select where ${calls.join(' || ')} is null`);
}

/** These go before and after a run of prepared statements. They give no rows, and hold only within the transaction. */
export const ENTER_PREPARED = setLocally((value) => `'${value}'`);
export const LEAVE_PREPARED = setLocally(() => 'null');
