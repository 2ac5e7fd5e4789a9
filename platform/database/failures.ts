// Tells the database's troubles from a statement's mistakes, and names the remedy for each.
import { StartupError } from '../startup-error.ts';

export const READ_ONLY = '25006';
const DISK_FULL = '53100';
const IO_ERROR = '58030';

const codeOf = (error: unknown) => String((error as { code?: unknown } | undefined)?.code ?? '');

/** The server answers, but takes no writes. Managed services also turn read-only when their disk is full. */
export const isWriteRefusal = (error: unknown): boolean => [DISK_FULL, IO_ERROR, READ_ONLY].includes(codeOf(error));

const lostConnections = new WeakSet<object>();

export function noteLostConnection(error: unknown): void {
  if (error instanceof Error) lostConnections.add(error);
}

/** For work that cannot wait, such as a start. Any error that is not the database's trouble stays as it is. */
export function explainIfOutage(error: unknown): unknown {
  const isOutage = lostConnections.has(error as object) || isWriteRefusal(error);
  if (!isOutage || error instanceof StartupError) return error;
  return explainConnectionFailure(error, 'DATABASE_URL');
}

export function explainConnectionFailure(error: unknown, variable: string): StartupError {
  const code = codeOf(error);
  // Node gives an error without a message when every address of a host refuses.
  const reason = (error as Error).message || code;
  const explain = (problem: string, remedy: string) => new StartupError(`${problem} (${reason}).`, remedy);
  const untrusted = `The certificate of the server in ${variable} is not trusted`;

  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return explain(untrusted, 'Use a host name that it lists, or write sslmode=verify-ca&uselibpqcompat=true.');
  }
  if (/CERT|SIGNATURE/.test(code)) {
    return explain(
      untrusted,
      `Add sslrootcert=FILE to ${variable}, with the PEM file of the authority that signed it.`,
    );
  }
  if (/no encryption|SSL required/.test(reason)) {
    return explain(
      `Postgres refused the credentials in ${variable}`,
      'Check the user, and add sslmode=verify-full if the server wants TLS.',
    );
  }
  if (code.startsWith('28') || /^SASL|authentication failed/.test(reason)) {
    return explain(
      `Postgres refused the credentials in ${variable}`,
      "Check the user and the password, and that the server's pg_hba.conf lets them in.",
    );
  }
  if (code === '3D000') {
    return explain(
      `The database that ${variable} names is missing`,
      'Create it with CREATE DATABASE, or correct the name.',
    );
  }
  if (code === '53300') {
    return explain(
      `The server in ${variable} allows no more connections`,
      'Set DATABASE_CONNECTIONS so that all nodes together stay within its limit.',
    );
  }
  if (code === READ_ONLY) {
    return explain(`The server in ${variable} is read-only`, 'Name the primary, and check that its disk has room.');
  }
  if (isWriteRefusal(error)) return explain('The database cannot write', 'Make room on its disk, or mend it.');
  if (/statement pooling/.test(reason)) {
    return explain(`The pooler in ${variable} allows no transactions`, 'Set its pool_mode to transaction.');
  }
  return explain(`Cannot reach Postgres at ${variable}`, 'Start Postgres, or correct the host, the port and sslmode.');
}
