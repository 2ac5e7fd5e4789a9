import { openSync } from 'node:fs';
import { constants } from 'node:os';
import {
  BrokenFile,
  type Note,
  type Post,
  Report,
  runImport,
  TARGET_CHOICES,
  type TargetOptions,
  whole,
} from '../../features/imports/files/index.ts';
import { toError } from '../../platform/errors.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { callAdmin } from '../admin-client.ts';
import { type OutputOptions, print, printable, table } from '../terminal.ts';

interface ImportOptions extends OutputOptions, TargetOptions {
  dryRun?: boolean;
  source?: string;
  details?: string;
}

function checkOptions({ target, origin, source }: ImportOptions) {
  if (target !== undefined && !TARGET_CHOICES.includes(target))
    throw new StartupError('--target is not known.', 'Use link, id or url.');
  if (source !== undefined && !/^[\w.-]{1,64}$/.test(source))
    throw new StartupError('--source is not a name.', 'Use up to 64 letters, digits, dots and dashes.');
  if (origin !== undefined && !(/^https?:\/\/[^/?#]+\/?$/i.test(origin) && URL.canParse(origin)))
    throw new StartupError('--origin is not an origin.', 'Write it like https://example.org.');
  return { target, source, origin: origin && new URL(origin).origin };
}

function createDetails(path: string): number {
  try {
    return openSync(path, 'wx');
  } catch (error) {
    throw new StartupError(`Cannot create ${path} (${toError(error).message}).`, 'Give --details a new file.');
  }
}

function describeNotes(heading: string, notes: Note[]): string[] {
  const lines = notes.map(({ reason, count, lines }) => {
    const where = `line${count > 1 ? 's' : ''} ${lines.join(', ')}${count > lines.length ? ', …' : ''}`;
    return `  ${whole(count)} × ${reason} (${where})`;
  });
  return lines.length > 0 ? ['', heading, ...lines] : [];
}

function describe({ summary }: Report): string[] {
  const { isDryRun, statuses, someTargets, leftOut, warnings } = summary;
  const rows = (['comments', 'likes', 'follows'] as const)
    .filter((name) => name === 'comments' || summary[name].read > 0)
    .map((name) => [name, ...Object.values(summary[name]).map(whole)]);
  const byStatus = Object.entries(statuses).map(([status, count]) => `${whole(count)} ${status}`);
  return [
    ...table(['', 'Read', isDryRun ? 'To import' : 'Imported', 'Already there', 'Left out'], rows),
    ...(someTargets.length > 0 ? ['', `Comments: ${byStatus.join(', ')}`, 'Some of their targets:'] : []),
    ...someTargets.map((target) => `  ${target}`),
    ...describeNotes('Left out:', leftOut),
    ...describeNotes('Warnings:', warnings),
    ...(isDryRun ? ['', 'This was a dry run. It sent nothing, and does not know what the server has already.'] : []),
  ];
}

const post: Post = async (kind, body) =>
  (await callAdmin<{ results: Awaited<ReturnType<Post>> }>(`imports/${kind}`, body)).results;

export async function importFile(path: string, options: ImportOptions): Promise<void> {
  const { dryRun = false, details } = options;
  const choices = checkOptions(options);
  // Fails at once on a wrong address or token, which later would look like an outage.
  if (!dryRun) await post('comments', { source: 'check', run: 'check', records: [] });
  const report = new Report(dryRun, details === undefined ? undefined : createDetails(details));
  // Exiting is what removes the temporary folder.
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  await runImport(path, choices, report, dryRun ? undefined : post).catch((error) => {
    if (!(error instanceof BrokenFile)) throw error;
    const place = `${path}, line ${error.line}`;
    throw new StartupError(printable(`${place}: ${error.message}. Nothing was imported.`), error.remedy);
  });
  print(report.summary, options, () => describe(report));
}
