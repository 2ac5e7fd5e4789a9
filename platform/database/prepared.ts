import { hash } from 'node:crypto';
import { getOrCreate } from '../maps.ts';

const MARK = '/* prepared */ ';

/**
 * Marks a statement that runs often and reaches its rows through an index. Each connection plans it once, for index
 * scans and nested loops, so the plan still fits when a table that was empty has grown. Its text must not vary with data.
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
