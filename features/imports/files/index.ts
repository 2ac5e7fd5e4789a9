// Reads an export and sends it. Only the command loads this, so that no node loads the readers' libraries.
import { randomBytes } from 'node:crypto';
import { KINDS } from '../bounds.ts';
import { Arranger } from './arrange.ts';
import { readFile } from './read-file.ts';
import type { Report } from './report.ts';
import { Scratch } from './scratch.ts';
import { checkComments, type Post, send } from './send.ts';
import type { TargetOptions } from './targets.ts';

export { BrokenFile } from './entries.ts';
export { type Note, Report, whole } from './report.ts';
export { TARGET_CHOICES } from './targets.ts';
export type { Post, TargetOptions };

/** Without `post` it is a dry run. */
export async function runImport(
  path: string,
  options: TargetOptions & { source?: string },
  report: Report,
  post?: Post,
) {
  const scratch = await new Scratch().open();
  try {
    const arranger = new Arranger(scratch, report, options);
    const format = await readFile(path, (entry) => arranger.take(entry));
    await arranger.sortComments();
    const batch = { source: `${format}:${options.source ?? ''}`, run: randomBytes(9).toString('base64url') };
    if (post) await checkComments(post, batch, arranger.arranged('comments'));
    for (const kind of KINDS) {
      const items = arranger.arranged(kind);
      if (post) await send(post, kind, batch, items, (item, result) => report.settle(kind, item, result));
      else for await (const item of items) report.settle(kind, item, item.isOrphan ? 'orphan' : 'imported');
    }
  } finally {
    await scratch.close();
  }
}
