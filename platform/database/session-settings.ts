/** How long a transaction may keep others waiting while its own client says nothing. */
export const silentTransactionLimitMs = 5000;

/** What the SQL and the parsers of results rely on, whatever the server's own defaults are. */
export const sessionSettings = {
  search_path: 'hubbub_app,public',
  // Compiling costs more than any of our statements does.
  jit: 'off',
  random_page_cost: '1.1',
  timezone: 'UTC',
  datestyle: 'ISO',
  intervalstyle: 'postgres',
  extra_float_digits: '1',
  bytea_output: 'hex',
  default_transaction_isolation: 'read committed',
};
