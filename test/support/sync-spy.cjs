// Preloaded into every thread of a process. Notes what is synced in SYNC_LOG, and fails while SYNC_LOG.fail exists.
const fs = require('node:fs');

const paths = new Map();
const { openSync } = fs;
fs.openSync = (path, ...rest) => {
  const descriptor = openSync(path, ...rest);
  paths.set(descriptor, path);
  return descriptor;
};
for (const name of ['fsyncSync', 'fdatasyncSync']) {
  const sync = fs[name];
  fs[name] = (descriptor) => {
    if (fs.existsSync(`${process.env.SYNC_LOG}.fail`)) throw new Error('EIO: i/o error');
    sync(descriptor);
    fs.appendFileSync(process.env.SYNC_LOG, `${paths.get(descriptor)}\n`);
  };
}
