import fs from 'node:fs';

/** Makes a file's contents, or a directory's list of names, survive a power cut. */
export function syncPath(path: string): void {
  const isDirectory = fs.statSync(path).isDirectory();
  // Windows cannot sync a directory, and journals its changes instead.
  if (isDirectory && process.platform === 'win32') return;
  const descriptor = fs.openSync(path, isDirectory ? 'r' : 'r+');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
