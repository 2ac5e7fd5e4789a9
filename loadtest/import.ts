// Imports a made-up Disqus export in which replies come before their parents, and watches the command's memory.
import { deepStrictEqual } from 'node:assert';
import { execFile } from 'node:child_process';
import { createWriteStream, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { Client, forEach, upTo, waitUntil } from './lab/client.ts';
import { type Mode, SECRET, withHubbub } from './lab/installation.ts';
import { machine, printTable, whole } from './lab/report.ts';
import { HUBBUB_MAIN } from './lab/server-process.ts';

const THREAD_SIZE = 5;
const PAGE_COUNT = 1000;
/** The command fails if its heap grows with the file. */
const HEAP_MIB = 96;
const LONGEST_RUN_MS = 3 * 3_600_000;
const TELL_PEAK = `data:text/javascript,process.on('exit',()=>console.error('Peak KiB',process.resourceUsage().maxRSS))`;

const linkOf = (page: number) => `https://site.example/page-${page}`;
const pageOf = (id: number) => Math.floor(id / THREAD_SIZE) % PAGE_COUNT;

function* exportOf(count: number): Generator<string> {
  yield '<disqus xmlns="http://disqus.com" xmlns:dsq="http://disqus.com/disqus-internals">\n';
  for (let id = count - 1; id >= 0; id--) {
    yield `<post dsq:id="${id}"><message><![CDATA[<p>Comment ${id} has <b>some</b> made-up text, 好, and
      <a href="https://other.example/${id}">a link</a>.</p>]]></message>
      <createdAt>${new Date(1.4e12 + id * 60_000).toISOString()}</createdAt>
      <author><name>Reader ${id % 50_000}</name></author><thread dsq:id="${pageOf(id)}"/>
      ${id % THREAD_SIZE > 0 ? `<parent dsq:id="${id - 1}"/>` : ''}</post>\n`;
  }
  for (const page of upTo(PAGE_COUNT)) yield `<thread dsq:id="${page}"><link>${linkOf(page)}</link></thread>\n`;
  yield '</disqus>\n';
}

/** Gives a row of the table. */
async function run(name: string, args: string[], expected: { imported: number; alreadyThere: number }, url = '') {
  const startedAt = performance.now();
  const running = promisify(execFile)(
    process.execPath,
    [`--max-old-space-size=${HEAP_MIB}`, '--import', TELL_PEAK, HUBBUB_MAIN, 'import', '--json', ...args],
    { env: { TMPDIR: tmpdir(), HUBBUB_URL: url, HUBBUB_SECRET: SECRET }, timeout: LONGEST_RUN_MS },
  );
  process.once('exit', () => running.child.kill());
  running.child.stderr?.pipe(process.stderr);
  const { stdout, stderr } = await running;
  const seconds = (performance.now() - startedAt) / 1000;
  const { comments, warnings } = JSON.parse(stdout);
  const read = expected.imported + expected.alreadyThere;
  deepStrictEqual({ comments, warnings }, { comments: { read, ...expected, leftOut: 0 }, warnings: [] });
  return [name, whole(seconds), whole(read / seconds), whole(Number(/Peak KiB (\d+)/.exec(stderr)?.[1]) / 1024)];
}

async function checkCounts(client: Client, count: number): Promise<void> {
  const expected = upTo(PAGE_COUNT).map(() => 0);
  for (let id = 0; id < count; id++) (expected[pageOf(id)] as number)++;
  await forEach(expected.entries(), 10, async ([page, wanted]) => {
    const path = `/v1/targets/${encodeURIComponent(linkOf(page))}`;
    const listed = async () => (await client.call<{ commentCount: number }>('GET', path)).commentCount;
    await waitUntil(`page ${page} has ${wanted} comments`, async () => (await listed()) >= wanted, LONGEST_RUN_MS);
    deepStrictEqual(await listed(), wanted);
  });
}

export async function importComments(options: { mode: Mode; comments: number; dryRun?: boolean }): Promise<void> {
  const { mode, comments: count, dryRun } = options;
  const folder = mkdtempSync(join(tmpdir(), 'hubbub-lab-'));
  process.once('exit', () => rmSync(folder, { recursive: true }));
  const file = join(folder, 'disqus.xml');
  await pipeline(exportOf(count), createWriteStream(file));
  const all = { imported: count, alreadyThere: 0 };
  const rows = dryRun
    ? [await run('Dry run', [file, '--dry-run'], all)]
    : await withHubbub(mode, {}, async ({ nodes, first }) => {
        const client = new Client(nodes);
        const imported = await run('Import', [file], all, first.url);
        const endedAt = performance.now();
        await checkCounts(client, count);
        console.log(`Every page's count was right ${whole((performance.now() - endedAt) / 1000)} s after the import.`);
        const again = await run('The same file again', [file], { imported: 0, alreadyThere: count }, first.url);
        await checkCounts(client, count).finally(() => client.close());
        return [imported, again];
      });
  const size = `${whole(count)} comments, ${whole(statSync(file).size / 2 ** 20)} MiB`;
  console.log(`${size}, ${dryRun ? 'no server' : mode}; ${machine()}`);
  printTable(['', 'Seconds', 'Comments a second', "The command's peak memory, MiB"], rows);
}
