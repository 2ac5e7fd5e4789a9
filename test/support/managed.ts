// Servers of a test file's own, set up as a managed service would have them.
import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { stopDaemon } from '../../scripts/services/daemon.mjs';
import { unprivileged } from '../../scripts/services/postgres.mjs';

/** Gives folders for daemons, which are all stopped after the file's last test. */
export function useDaemonFolders() {
  const root = mkdtempSync(join(tmpdir(), 'hubbub-managed-'));
  chmodSync(root, 0o755);
  const folders = new Set<string>();
  afterAll(async () => {
    await Promise.all([...folders].map((folder) => stopDaemon(folder, 'SIGQUIT')));
    rmSync(root, { recursive: true, maxRetries: 5 });
  });
  return (name: string) => {
    const folder = join(root, name);
    mkdirSync(folder, { recursive: true });
    folders.add(folder);
    return folder;
  };
}

/** A private authority, and a certificate from it for localhost. */
export function makeCertificates(folder: string) {
  const [authority, authorityKey, cert, key] = ['ca.pem', 'ca.key', 'cert.pem', 'key.pem'].map((name) =>
    join(folder, name),
  );
  const request = (...args) => {
    const kind = ['-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '1'];
    execFileSync('openssl', ['req', ...kind, ...args], { stdio: 'pipe' });
  };
  request('-subj', '/CN=authority', '-keyout', authorityKey, '-out', authority);
  const signed = ['-CA', authority, '-CAkey', authorityKey, '-addext', 'subjectAltName=DNS:localhost'];
  request('-subj', '/CN=server', '-keyout', key, '-out', cert, ...signed);
  if (unprivileged.uid) chownSync(key, unprivileged.uid, unprivileged.gid);
  return { authority, cert, key };
}
