import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { text } from 'node:stream/consumers';

/**
 * Mounts a small tmpfs for `use`. It lives in a namespace that only one process holds, so it needs no root where
 * user namespaces are allowed, and goes away with this process whatever happens.
 */
export async function withSmallDisk(
  mountPoint: string,
  megabytes: number,
  use: (path: string) => Promise<void>,
): Promise<void> {
  mkdirSync(mountPoint);
  const script = `mount -t tmpfs -o size=${megabytes}m chaos "$0" && echo mounted && exec cat`;
  const holder = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, mountPoint]);
  const refusal = await Promise.race([
    once(holder.stdout, 'data').then(() => undefined),
    once(holder, 'error').then(String),
    text(holder.stderr),
  ]);
  if (refusal !== undefined) {
    throw new Error(`The full disk needs Linux with unshare, and root or user namespaces: ${refusal}`);
  }
  try {
    await use(`/proc/${holder.pid}/root${mountPoint}`);
  } finally {
    holder.stdin.end();
  }
}
