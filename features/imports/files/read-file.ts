import { disqus } from './disqus.ts';
import { BrokenFile, type Entry } from './entries.ts';
import { readJsonLines } from './json-lines.ts';
import { countBreaks, readText } from './text-file.ts';
import { wordpress } from './wordpress.ts';
import { readElements } from './xml.ts';

const REMEDY = 'Give a Disqus XML export, a WordPress export or JSON Lines, plain or gzipped.';

/** Hands over each entry, and gives the name of the format, which it tells from the content. */
export async function readFile(path: string, take: (entry: Entry) => Promise<void>): Promise<string> {
  const pieces = readText(path);
  let start = '';
  let skippedLines = 0;
  // Blank lines before the XML declaration are a common fault of WordPress themes.
  while (!start) {
    const { done, value } = await pieces.next();
    if (done) throw new BrokenFile(1, 'the file is empty', REMEDY);
    start = value.trimStart();
    skippedLines += countBreaks(value.slice(0, value.length - start.length));
  }
  async function* text() {
    yield start;
    yield* pieces;
  }

  if (!start.startsWith('<')) {
    for await (const entry of readJsonLines(text(), skippedLines)) await take(entry);
    return 'jsonl';
  }
  let format = disqus;
  const elements = readElements(text(), skippedLines, (root, line) => {
    if (root !== 'disqus' && root !== 'rss') throw new BrokenFile(line, `it starts with <${root}>`, REMEDY);
    format = root === 'rss' ? wordpress : disqus;
    return format;
  });
  for await (const element of elements) {
    const entry = format.read(element);
    if (entry) await take(entry);
  }
  return format.name;
}
