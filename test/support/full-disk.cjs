// Preloaded into every thread of a process. While the file FULL_DISK exists, the embedded database's tables cannot grow.
const fs = require('node:fs');

const tables = new Set();
const { openSync, writeSync } = fs;
fs.openSync = (path, ...rest) => {
  const descriptor = openSync(path, ...rest);
  tables[/postgres\/base\//.test(path) ? 'add' : 'delete'](descriptor);
  return descriptor;
};
fs.writeSync = (descriptor, bytes, offset, length, position) => {
  const grows = tables.has(descriptor) && position + length > fs.fstatSync(descriptor).size;
  if (grows && fs.existsSync(process.env.FULL_DISK)) throw Object.assign(new Error('full'), { code: 'ENOSPC' });
  return writeSync(descriptor, bytes, offset, length, position);
};
