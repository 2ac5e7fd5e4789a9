import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { PGlite, type PGliteOptions } from '@electric-sql/pglite';

const PACKAGE = dirname(createRequire(import.meta.url).resolve('hubbub/package.json'));

/** Unpacks the empty database that the build made, in a fraction of the seconds that initdb takes. */
export function createEmptyPglite(options: PGliteOptions): Promise<PGlite> {
  const archive = gunzipSync(readFileSync(join(PACKAGE, 'dist/empty-database.tar.gz')));
  return PGlite.create({ ...options, loadDataDir: new Blob([archive]) });
}
