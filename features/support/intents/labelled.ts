// Reads phrases with their intents, in the layouts that public data sets use.
import { type Columns, FileFault } from '../files/columns.ts';
import { isObject } from '../files/json.ts';
import { readRows } from '../files/rows.ts';
import type { Example } from './model.ts';
import { normalise } from './terms.ts';

const COLUMNS: Columns<'text' | 'intent'> = {
  headings: {
    text: ['text', 'phrase', 'utterance', 'utt', 'query', 'sentence', 'question', 'phrases', '文本', '句子', '问题'],
    intent: ['intent', 'category', 'label', 'labeltext', 'class', '意图', '类别', '标签'],
  },
  required: ['text', 'intent'],
};
const OUT_OF_SCOPE = ['oos', 'out of scope', 'outofscope'];

function pickSplit(document: unknown, split: string, isChosen: boolean): unknown {
  if (!isObject(document)) return document;
  const lists = Object.entries(document).filter((entry): entry is [string, unknown[]] => Array.isArray(entry[1]));
  if (
    lists.length > 0 &&
    lists.length === Object.keys(document).length &&
    lists.every(([, [one]]) => typeof one === 'string')
  ) {
    return lists.map(([intent, text]) => ({ text, intent }));
  }
  const own = [split, `oos_${split}`].flatMap((wanted) => lists.filter(([name]) => name.toLowerCase() === wanted));
  if (own.length > 0) return own.flatMap(([, rows]) => rows);
  // Scoring a file's only split, `train`, as if it were the test would flatter the classifier.
  if (!isChosen && lists.length < 2 && !/^(train|test)$/i.test(lists[0]?.[0] ?? '')) return document;
  const names = lists.map(([name]) => name).join(', ');
  throw new FileFault(`it has no split "${split}"`, `Add #NAME to the path to choose among ${names}.`);
}

/** From a JSON file with splits it takes `usualSplit`, unless the path ends in `.json#NAME`. */
export function readLabelled(path: string, usualSplit: 'train' | 'test'): Example[] {
  const [, file = path, chosen] = /^(.*\.json)#(\w+)$/i.exec(path) ?? [];
  return readRows(
    file,
    COLUMNS,
    (rows) =>
      rows.map(({ cells: { text, intent } }) => ({
        text,
        intent: OUT_OF_SCOPE.includes(normalise(intent)) ? null : intent,
      })),
    (document) => pickSplit(document, chosen?.toLowerCase() ?? usualSplit, chosen !== undefined),
  );
}
