import { lstatSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** A folder for downloads, builds or data, outside the checkout. */
export function servicesFolder(name) {
  const root = resolve(process.env.HUBBUB_SERVICES_DIR || `/var/tmp/hubbub-services-${process.getuid()}`);
  mkdirSync(root, { recursive: true, mode: 0o755 });
  // Programs are run from here, so nobody else may be able to put one in.
  const status = lstatSync(root);
  if (!status.isDirectory() || status.uid !== process.getuid() || status.mode & 0o022) {
    throw new Error(`${root} is not a folder that only you can write to. Set HUBBUB_SERVICES_DIR to one that is.`);
  }
  const folder = join(root, name);
  mkdirSync(folder, { recursive: true, mode: 0o755 });
  return folder;
}
