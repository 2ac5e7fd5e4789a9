import { randomBytes } from 'node:crypto';
import { openSync } from 'node:fs';
import { constants } from 'node:os';
import { KINDS } from '../../features/imports/bounds.ts';
import { Arranger } from '../../features/imports/files/arrange.ts';
import { BrokenFile } from '../../features/imports/files/entries.ts';
import { readFile } from '../../features/imports/files/read-file.ts';
import { Report } from '../../features/imports/files/report.ts';
import { Scratch } from '../../features/imports/files/scratch.ts';
import { checkServer, send } from '../../features/imports/files/send.ts';
import type { TargetOptions } from '../../features/imports/files/targets.ts';
import { toError } from '../../platform/errors.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { type OutputOptions, print, printable } from '../terminal.ts';

interface ImportOptions extends OutputOptions, TargetOptions {
  dryRun?: boolean;
  source?: string;
  details?: string;
}

function checkOptions({ target, origin, source }: ImportOptions): TargetOptions {
  if (target !== undefined && target !== 'link' && target !== 'id')
    throw new StartupError('--target is not known.', 'Use link or id.');
  if (source !== undefined && !/^[\w.-]{1,64}$/.test(source))
    throw new StartupError('--source is not a name.', 'Use up to 64 letters, digits, dots and dashes.');
  if (origin !== undefined && !(/^https?:\/\/[^/?#]+\/?$/i.test(origin) && URL.canParse(origin)))
    throw new StartupError('--origin is not an origin.', 'Write it like https://example.org.');
  return { target, origin: origin && new URL(origin).origin };
}

function createDetails(path: string): number {
  try {
    return openSync(path, 'wx');
  } catch (error) {
    throw new StartupError(`Cannot create ${path} (${toError(error).message}).`, 'Give --details a new file.');
  }
}

export async function importFile(path: string, options: ImportOptions): Promise<void> {
  const { dryRun = false, details } = options;
  const targetOptions = checkOptions(options);
  if (!dryRun) await checkServer();
  const report = new Report(dryRun, details === undefined ? undefined : createDetails(details));
  // Exiting is what removes the temporary folder.
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  const scratch = await new Scratch().open();
  try {
    const arranger = new Arranger(scratch, report, targetOptions);
    const format = await readFile(path, (entry) => arranger.take(entry));
    await arranger.sortComments();
    const batch = { source: `${format}:${options.source ?? ''}`, run: randomBytes(9).toString('base64url') };
    for (const kind of KINDS) {
      const items = arranger.arranged(kind);
      if (dryRun) for await (const item of items) report.settle(kind, item, item.isOrphan ? 'orphan' : 'imported');
      else await send(kind, batch, items, (item, result) => report.settle(kind, item, result));
    }
  } catch (error) {
    if (!(error instanceof BrokenFile)) throw error;
    throw new StartupError(
      printable(`${path}, line ${error.line}: ${error.message}. Nothing was imported.`),
      error.remedy,
    );
  } finally {
    await scratch.close();
  }
  print(report.summary, options, () => report.describe());
}
