import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readKnowledge } from '../../features/support/bot/knowledge.ts';
import { readLabelled } from '../../features/support/intents/labelled.ts';

const folder = mkdtempSync(join(tmpdir(), 'hubbub-files-'));
afterAll(() => rmSync(folder, { recursive: true }));
function file(extension: string, content: string | Buffer) {
  writeFileSync(join(folder, `faq.${extension}`), content);
  return join(folder, `faq.${extension}`);
}

test.each([
  ['csv', 'question,answer\nOpen?,"Yes, 天天"\n'],
  ['csv', '\ufeffOur FAQ;\r\n\r\n Question ;ANSWER\r\n;\r\nOpen?;Yes, 天天\r\n'],
  ['csv', 'id\t答案\t问题\r1\tYes, 天天\tOpen?\t\r'],
  ['csv', 'sep=,\nquestion, answer\nOpen?, "Yes, 天天"\nquestion, answer\nOpen?, "Yes, 天天"'],
  ['json', '\ufeff[{"Question":"Open?","Answer":"Yes, 天天","id":1}]'],
  ['json', '{"version":1,"faq":[{"questions":["Open?"],"answer":"Yes, 天天"}]}'],
  ['json', '{"Open?":"Yes, 天天"}'],
  ['jsonl', '{"q":"Open?","a":"Yes, 天天"}\n\n{"q":"open","a":"Yes, 天天"}\n'],
])('a knowledge base reads from %s such as %j', (extension, content) => {
  expect(readKnowledge(file(extension, content))).toMatchObject([
    { questions: ['Open?'], reply: { text: 'Yes, 天天' } },
  ]);
});

test('rows with one answer are one entry, and a link is attached', () => {
  const url = 'https://a.example/';
  expect(readKnowledge(file('csv', `q,a,link\nOne,"x\r\ny",${url}\nTwo,"x\ny",${url}`))).toMatchObject([
    { questions: ['One', 'Two'], reply: { text: 'x\ny', attachments: [{ url }] } },
  ]);
});

test.each([
  ['csv', 'Open?,Yes', /no line names the columns question and answer/],
  ['csv', 'q,a\n', /no rows/],
  ['csv', 'q,a\n\nOpen?,', /line 3 has no answer/],
  ['csv', 'q,a\nA,"x\ny"\nOpen?,Yes, daily', /line 4 has more cells/],
  ['csv', 'q,a,\nOpen?,Yes, daily', /line 2 has more cells/],
  ['csv', 'q,a\nOpen?,"Yes\nShut?,No', /quotes from line 2/],
  ['csv', 'q,a\nOpen?,"Yes\nShut?,"No"', /quotes from line 2/],
  ['csv', 'q,a\nOpen?,Yes\nopen,No', /line 2 and line 3 answer "open" differently/],
  ['csv', 'q,a,a\nOpen?,Yes,No', /two columns are named "a"/],
  ['csv', 'q,a,link\nOpen?,Yes,javascript:x', /line 2 links to/],
  ['csv', Buffer.from('q,a\nCafé?,Yes', 'latin1'), /not UTF-8/],
  ['json', '[{"q":"Open?","a":"Yes"},]', /not JSON/],
  ['json', '[{"q":"Open?","a":{"b":1}}]', /answer of item 1 is not a text/],
  ['json', '[{"q":"Open?","a":"\\u0000"}]', /answer of item 1 cannot be sent/],
])('%s such as %j is refused with its cause', (extension, content, cause) => {
  expect(() => readKnowledge(file(extension, content))).toThrow(cause);
});

test('a file with splits gives the usual or the named one, with its out-of-scope rows', () => {
  const path = file('json', '{"oos_train":[["b","ＯＯＳ."]],"train":[["a","x"]],"val":[["c","x"]]}');
  expect(readLabelled(path, 'train')).toEqual([
    { text: 'a', intent: 'x' },
    { text: 'b', intent: null },
  ]);
  expect(readLabelled(`${path}#val`, 'test')).toEqual([{ text: 'c', intent: 'x' }]);
  expect(() => readLabelled(path, 'test')).toThrow(/no split "test".*oos_train, train, val/);
});

test('phrases may be listed under their intents', () => {
  expect(readLabelled(file('json', '{"x":["a","b"],"y":["c"]}'), 'train').map(({ intent }) => intent)).toEqual([
    ...'xxy',
  ]);
});
