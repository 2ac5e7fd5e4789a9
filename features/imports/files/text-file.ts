import { open } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { StartupError } from '../../../index.ts';
import { BrokenFile } from './entries.ts';

const GZIP_MARK = Buffer.from([0x1f, 0x8b]);

export const countBreaks = (text: string): number => text.match(/\r\n?|\n/g)?.length ?? 0;

async function openBytes(path: string): Promise<Readable> {
  try {
    const file = await open(path);
    const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0);
    const bytes = file.createReadStream();
    // A failure reaches the reader through the last stream.
    return buffer.equals(GZIP_MARK) ? pipeline(bytes, createGunzip(), () => {}) : bytes;
  } catch (error) {
    throw new StartupError(`Cannot read ${path} (${(error as Error).message}).`, 'Give the path of a file.');
  }
}

/** The file's text in pieces, unpacked if it is gzipped. */
export async function* readText(path: string): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const stream = await openBytes(path);
  let line = 1;
  let bytes = Buffer.alloc(0);
  try {
    for await (bytes of stream) {
      const text = decoder.decode(bytes, { stream: true });
      line += countBreaks(text);
      yield text;
    }
    decoder.decode();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code?.startsWith('Z_')) throw new BrokenFile(line, `the gzip data is damaged (${message})`, 'Fetch it again.');
    if (code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    // The piece may start inside a good character.
    const [good = ''] = bytes
      .toString()
      .replace(/^\uFFFD{1,3}(?=.)/su, (start) => (line > 1 ? '' : start))
      .split('\uFFFD', 1);
    throw new BrokenFile(line + countBreaks(good), 'the text is not UTF-8', 'Save the file as UTF-8.');
  }
}
