import { hash } from 'node:crypto';
import { type Columns, FileFault, locate, type Row } from '../files/columns.ts';
import { isObject } from '../files/json.ts';
import { readRows } from '../files/rows.ts';
import { normalise } from '../intents/terms.ts';
import type { RichReply } from './definition.ts';
import { asReply, show } from './replies.ts';
import { isWebUrl } from './schema.ts';

type Name = 'question' | 'answer' | 'link';

const COLUMNS: Columns<Name> = {
  headings: {
    question: ['question', 'q', '问题', 'questions', '标准问题', '问题内容', '問題', '问'],
    answer: ['answer', 'a', '答案', 'answers', 'reply', 'response', '回答', '回复', '答'],
    link: ['link', 'url', '链接'],
  },
  required: ['question', 'answer'],
};

export interface KnowledgeEntry {
  /** It depends on the first question alone, so a reworded answer needs no new training. */
  id: string;
  questions: string[];
  reply: RichReply;
}

function replyOf({ place, cells: { answer, link } }: Row<Name>): RichReply {
  if (link && !isWebUrl(link)) throw new FileFault(`${place} links to "${link}"`, 'Use an http or https URL.');
  const reply = { text: answer, ...(link && { attachments: [{ title: link, url: link }] }) };
  try {
    show(asReply(reply), []);
  } catch (error) {
    throw new FileFault(`the answer of ${place} cannot be sent`, (error as Error).message.replace(/^\w+: /, ''));
  }
  return reply;
}

/** Rows with the same answer are ways to ask one question. */
function toEntries(rows: Row<Name>[]): KnowledgeEntry[] {
  const entries = new Map<string, KnowledgeEntry>();
  const asked = new Map<string, { place: string; answerKey: string }>();
  for (const row of rows) {
    const { question, answer, link } = row.cells;
    const answerKey = JSON.stringify([answer, link]);
    const questionKey = normalise(question);
    const earlier = asked.get(questionKey);
    if (earlier?.answerKey === answerKey) continue;
    if (earlier) throw new FileFault(`${earlier.place} and ${row.place} answer "${question}" differently`, 'Keep one.');
    asked.set(questionKey, { place: row.place, answerKey });
    const id = hash('sha256', questionKey).slice(0, 12);
    const entry = entries.get(answerKey) ?? { id, questions: [], reply: replyOf(row) };
    entry.questions.push(question);
    entries.set(answerKey, entry);
  }
  return [...entries.values()];
}

/** Also takes `{ "a question": "its answer" }`. */
function fromPairs(document: unknown): unknown {
  const isPairs = isObject(document) && Object.values(document).every((value) => typeof value === 'string');
  return isPairs && !locate(COLUMNS, Object.keys(document)) ? Object.entries(document) : document;
}

export const readKnowledge = (file: string | URL): KnowledgeEntry[] => readRows(file, COLUMNS, toEntries, fromPairs);
