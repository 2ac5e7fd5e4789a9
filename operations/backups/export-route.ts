import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { checkAllowed, identify } from '../../ingress/http/access.ts';
import type { Tokens } from '../../ingress/http/tokens.ts';
import { StartupError } from '../../platform/startup-error.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { problem } from '../../protocol/errors.ts';
import type { Stores } from '../services.ts';
import { dump } from './dump.ts';

/** The snapshot ends at the disk's pace, not the client's. The file has no name, so no crash leaves it behind. */
async function spool({ db, log }: Stores): Promise<FileHandle> {
  const path = join(tmpdir(), `hubbub-export-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    await unlink(path);
    await dump(db, log, file);
    return file;
  } catch (error) {
    await file.close();
    throw error instanceof StartupError ? problem('conflict', error.message) : error;
  }
}

export function serveExport(server: FastifyInstance, backends: Stores, tokens: Tokens, logger: Logger): void {
  let isSpooling = false;
  const schema = {
    summary: 'Download an export of everything, as gzipped JSON Lines',
    description: 'Needs the role admin.',
    tags: ['admin'],
    security: [{ token: [] }],
  };
  server.get('/v1/admin/export', { schema, exposeHeadRoute: false }, async ({ headers, socket }, reply) => {
    const caller = (await identify(headers, tokens))?.caller;
    checkAllowed(['admin'], caller);
    if (isSpooling) throw problem('conflict', 'This node is already making an export. Try again when it has ended.');
    logger.info({ by: caller?.id }, 'export requested');
    isSpooling = true;
    // The silence while it is written is not the client's.
    const { timeout = 0 } = socket;
    if (timeout) socket.setTimeout(0);
    const file = await spool(backends).finally(() => {
      isSpooling = false;
      if (timeout) socket.setTimeout(timeout);
    });
    return reply
      .type('application/gzip')
      .header('cache-control', 'no-store')
      .header('content-disposition', 'attachment; filename="hubbub-export.jsonl.gz"')
      .header('content-length', (await file.stat()).size)
      .send(file.createReadStream({ start: 0 }));
  });
}
