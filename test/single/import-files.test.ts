import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { disqus, item, jsonLines, post, thread, useImporter, wordpress, wpComment } from '../support/import-files.ts';

const { folder, run, report } = useImporter();
const page = thread(1, { link: 'http://old.example/a' });
const comment = { id: 1, target: 't', authorId: 'ann', text: 'hi' };
const byQuery = wordpress('https://w.example', item('https://w.example/?p=7', { post_id: 7 }, wpComment(1, 'hi')));
const site = 'https://a.example/watch';
const twoPages = (one, other) => disqus(thread(1, one), thread(2, other), post(1, 1, 'hi'), post(2, 2, 'hi'));
const linked = (id, rest) => ({ ...comment, id, target: undefined, link: site + rest });

test.each([
  ['a wrong end tag', `\n${disqus(page, '<post></thread>')}`, /line 5: the XML is broken/],
  ['a bare ampersand', disqus(page, '<post><message>a & b</message></post>', page), /line 4: the XML is broken/],
  ['a cut gzip file', gzipSync(disqus(page)).subarray(0, 60), /gzip data is damaged/],
  ['Latin-1', Buffer.from(disqus(page, post(1, 1, 'café')), 'latin1'), /line 4: the text is not UTF-8/],
  ['another kind of XML', '<html></html>', /line 1: it starts with <html>/],
  ['an unknown field', jsonLines(comment, { ...comment, replyTo: 1 }), /line 2: a comment has no field "replyto"/],
  ['a time with no zone', jsonLines({ ...comment, createdAt: '2015-03-04 05:06:07' }), /line 1: createdAt is not/],
  ['pages named by their query', byQuery, /line 3: .*--target id/],
  [
    'a page that differs only in its query',
    twoPages({ link: `${site}?v=cats` }, { link: `${site}?v=dogs` }),
    /line 4: .*v=dogs.*v=cats of line 3/,
  ],
  [
    'a page that differs only in its fragment',
    jsonLines(linked(1, '#!/one'), linked(2, '#!/two')),
    /line 2: .*would share a target/,
  ],
  [
    'a page that differs only in its id',
    twoPages({ link: site, id: 'a' }, { link: site, id: 'b' }),
    /line 4: .*would share a target/,
  ],
  [
    'a picture without its size',
    jsonLines({ ...comment, attachments: [{ url: site }] }),
    /line 1: attachments\[0\].width is required/,
  ],
])('%s is named with its line', async (_, content, message) => {
  const { code, stderr } = await run(content, ['--dry-run']);
  expect(code).toBe(1);
  expect(stderr).toMatch(message);
});

test('whole addresses keep pages apart, and tracking or an anchor makes no other page', async () => {
  const file = jsonLines(linked(1, '?v=cats'), linked(2, '?utm_source=feed&v=cats#comments'), linked(3, '#!/two'));
  expect((await report(file, '--dry-run', '--target', 'url')).someTargets).toEqual([`${site}?v=cats`, `${site}#!/two`]);
});

test('control characters in XML give a warning, and the details list every line', async () => {
  const posts = Array.from({ length: 7 }, (_, id) => post(id, 1, id % 2 ? 'a\u0001' : 'a&#1;'));
  const options = ['--dry-run', '--details', 'details', '--origin', 'https://new.example/'];
  expect(await report(disqus(page, ...posts), ...options)).toMatchObject({
    comments: { imported: 7 },
    someTargets: ['https://new.example/a'],
    warnings: [{ count: 7, lines: [4, 5, 6, 7, 8] }],
  });
  expect(readFileSync(join(folder, 'details'), 'utf8').trim().split('\n')).toHaveLength(7);
  expect(readdirSync(folder).filter((name) => name.startsWith('hubbub-import-'))).toEqual([]);
});

test('it sends again after a 503 or a lost connection, and only waits for what is pending', async () => {
  const bodies = [];
  const answers = [
    [200, { results: [] }],
    [200, { results: ['pending'] }],
    [503, { code: 'overloaded', detail: 'Too many wait.' }],
    [503, { code: 'unavailable', detail: 'The log is away.' }],
    undefined,
    [200, { results: ['pending'] }],
    [200, { results: ['imported'] }],
  ] as const;
  async function respond(request, response) {
    const answer = answers[bodies.push(await json(request)) - 1];
    if (answer) response.writeHead(answer[0], { 'content-type': 'application/json' }).end(JSON.stringify(answer[1]));
    else response.destroy();
  }
  const server = createServer((request, response) => void respond(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const env = { HUBBUB_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, HUBBUB_TOKEN: 'token' };
  const { code, stdout } = await run(jsonLines({ ...comment, email: 'ann@mail.example' }), [], env);
  server.close();
  expect(code).toBe(0);
  expect(stdout).toMatch(/comments +1 +1 +0 +0/);
  expect(bodies.slice(2).map(({ isSent }) => isSent)).toEqual([false, false, false, false, true]);
  expect(JSON.stringify(bodies)).not.toContain('mail.example');
});
