// Streams chosen elements out of an XML file, each as a flat set of fields.
import { SaxesParser } from 'saxes';
import { BrokenFile } from './entries.ts';

const MAX_DEPTH = 200;
const MAX_FIELDS = 1000;
const MAX_TEXT_LENGTH = 32 * 2 ** 20;
/** Real exports have control characters and HTML's entities. The parser keeps both in the text. */
const HARMLESS = /^(disallowed character|malformed character entity|undefined entity)\.$/;
const REMEDY = 'Correct it, or export the file again.';

export interface Element {
  /** Such as `rss/channel/item`. Names are in lower case, without their prefixes. */
  path: string;
  line: number;
  /** The first text or attribute at each place that has one, such as `author/name` or `thread@id`. */
  fields: Map<string, string>;
  /** With the fields that it has so far. */
  outer: Element | undefined;
}

export interface XmlFormat {
  elements: readonly string[];
  /** The path of a field whose tags, if they are not escaped, are part of its text. */
  htmlField: string;
}

const localName = (name: string) => name.slice(name.indexOf(':') + 1).toLowerCase();
const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');

/** `formatOf` gets the name of the root element. */
export async function* readElements(
  pieces: AsyncIterable<string>,
  skippedLines: number,
  formatOf: (root: string, line: number) => XmlFormat,
): AsyncGenerator<Element> {
  const parser = new SaxesParser();
  const line = () => parser.line + skippedLines;
  const open: { path: string; text: string }[] = [];
  const ended: Element[] = [];
  let format: XmlFormat | undefined;
  let element: Element | undefined;
  let htmlDepth = 0;
  let lastTag = { line: 1, position: 0 };

  function keep(path: string, text: string): void {
    if (!element || element.fields.size >= MAX_FIELDS || !/\S/.test(text)) return;
    const name = path.slice(element.path.length).replace(/^\//, '');
    if (!element.fields.has(name)) element.fields.set(name, text.trim());
  }

  function append(text: string): void {
    const inner = open.at(-1);
    if (inner && inner.path !== element?.path && element) inner.text += text;
  }

  parser.on('error', ({ message }) => {
    const problem = message.replace(/^\d+:\d+: /, '');
    if (HARMLESS.test(problem)) return;
    // A bare & makes the parser read on to the next semicolon, or to the end.
    const at = /entity name|unclosed tag/.test(problem) ? lastTag.line : line();
    throw new BrokenFile(at, `the XML is broken (${problem.replace(/\.$/, '').slice(0, 200)})`, REMEDY);
  });
  parser.on('opentag', ({ name, attributes }) => {
    format ??= formatOf(localName(name), line());
    const outer = open.at(-1)?.path;
    if (open.length + htmlDepth >= MAX_DEPTH)
      throw new BrokenFile(line(), `elements are nested over ${MAX_DEPTH} deep`, REMEDY);
    if (outer === format.htmlField) {
      htmlDepth++;
      const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(value)}"`);
      return append(`<${name}${written.join('')}>`);
    }
    lastTag = { line: line(), position: parser.position };
    const path = outer ? `${outer}/${localName(name)}` : localName(name);
    open.push({ path, text: '' });
    if (format.elements.includes(path)) element = { path, line: line(), fields: new Map(), outer: element };
    for (const [key, value] of Object.entries(attributes)) keep(`${path}@${localName(key)}`, value);
  });
  parser.on('text', (text) => append(htmlDepth > 0 ? escaped(text) : text));
  parser.on('cdata', append);
  parser.on('closetag', ({ name, isSelfClosing }) => {
    if (htmlDepth > 0) {
      htmlDepth--;
      return append(isSelfClosing ? '' : `</${name}>`);
    }
    lastTag = { line: line(), position: parser.position };
    const { path = '', text = '' } = open.pop() ?? {};
    if (path !== element?.path) return keep(path, text);
    ended.push(element);
    element = element.outer;
  });

  let length = 0;
  for await (const piece of pieces) {
    parser.write(piece);
    length += piece.length;
    if (length - lastTag.position > MAX_TEXT_LENGTH)
      throw new BrokenFile(lastTag.line, `an element holds over ${MAX_TEXT_LENGTH} characters`, REMEDY);
    yield* ended.splice(0);
  }
  parser.close();
}
