// Writes small exports in each format, and runs `hubbub import` on them.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { runCommand } from './node.ts';

export const WHEN = '2015-03-04T05:06:07.000Z';

const tags = (fields: Record<string, string | number | boolean>, prefix = '') =>
  Object.entries(fields)
    .map(([name, value]) => `<${prefix}${name}><![CDATA[${value}]]></${prefix}${name}>`)
    .join('');

/** Each element is on a line of its own, from line 3 on. */
export const disqus = (...elements: string[]) =>
  `<?xml version="1.0" encoding="utf-8"?>\n<disqus xmlns="http://disqus.com" xmlns:dsq="http://disqus.com/disqus-internals">\n${elements.join('\n')}\n</disqus>\n`;
export const thread = (id, fields) => `<thread dsq:id="${id}">${tags({ id: '', ...fields })}</thread>`;
export const post = (id, threadId, message, { parent = '', author = {}, ...fields } = {}) =>
  `<post dsq:id="${id}">${tags({ message, createdAt: WHEN, ...fields })}<author>${tags({ name: 'Ada', ...author })}</author>` +
  `<thread dsq:id="${threadId}"/>${parent && `<parent dsq:id="${parent}"/>`}</post>`;

export const wordpress = (site, ...items: string[]) =>
  `<?xml version="1.0"?>\n<rss xmlns:wp="http://wordpress.org/export/1.2/"><channel><link>${site}</link>\n${items.join('\n')}\n</channel></rss>`;
export const item = (link, fields, ...comments: string[]) =>
  [`<item>${tags({ link })}${tags({ status: 'publish', ...fields }, 'wp:')}`, ...comments, '</item>'].join('\n');
export function wpComment(id, content, fields = {}) {
  const usual = { author: 'Bo', date_gmt: '2015-03-04 05:06:07', approved: 1, type: '', parent: 0, user_id: 0 };
  return `<wp:comment>${tags({ id, content, ...usual, ...fields }, 'wp:comment_')}</wp:comment>`;
}

export const jsonLines = (...records: object[]) =>
  records.map((record) => `${JSON.stringify({ createdAt: WHEN, ...record })}\n`).join('');

export function useImporter(env: () => Record<string, string> = () => ({})) {
  const folder = mkdtempSync(join(tmpdir(), 'hubbub-files-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  let count = 0;

  function run(content: string | Buffer, args: string[] = [], moreEnv = {}) {
    const name = `file-${++count}`;
    writeFileSync(join(folder, name), content);
    return runCommand(['import', name, ...args], { TMPDIR: folder, ...env(), ...moreEnv }, folder);
  }
  async function report(content: string | Buffer, ...args: string[]) {
    const { code, stdout, stderr } = await run(content, [...args, '--json']);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  }
  return { folder, run, report };
}
