// Runs initdb once for each version of PGlite, so that no installation and no test has to.
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';

const { version } = JSON.parse(readFileSync('node_modules/@electric-sql/pglite/package.json', 'utf8'));
const kept = `node_modules/.cache/hubbub-empty-${version}.tar.gz`;
if (!existsSync(kept)) {
  const pglite = await PGlite.create();
  // Otherwise every copy would begin by replaying the write-ahead log.
  await pglite.exec('checkpoint');
  const archive = await pglite.dumpDataDir('gzip');
  await pglite.close();
  mkdirSync('node_modules/.cache', { recursive: true });
  writeFileSync(`${kept}.new`, Buffer.from(await archive.arrayBuffer()));
  renameSync(`${kept}.new`, kept);
}
copyFileSync(kept, 'dist/empty-database.tar.gz');
