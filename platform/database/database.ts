export type Row = Record<string, unknown>;

export interface Statement {
  text: string;
  params?: readonly unknown[];
}

/**
 * Both drivers give the same values in any time zone: every number type as a number, date as text like 2027-01-05,
 * timestamptz and timestamp (read as UTC) as a Date, bytea as a Buffer, and json parsed.
 * A parameter may be an array of strings, numbers, booleans, Dates, bytes or nulls. An error from the server
 * carries its SQLSTATE as `code`.
 */
export interface Sql {
  query<Result = Row>(text: string, params?: readonly unknown[]): Promise<Result[]>;
}

export interface Transaction extends Sql {
  /** Runs several statements that take no parameters. */
  script(text: string): Promise<void>;
}

/** Unqualified names resolve in the schema `hubbub_app`, then in `public`. The engine's own are in `hubbub`. */
export interface Database extends Sql {
  /**
   * Commits when `work` resolves. A rejection can also mean that the answer to COMMIT was lost.
   * The embedded database has one connection, so `work` must use `tx` alone and wait on nothing else.
   */
  transaction<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result>;
  /** One transaction in one round trip. Gives each statement's rows, or rejects with the first error. */
  batch(statements: readonly Statement[]): Promise<Row[][]>;
  close(): Promise<void>;
}
