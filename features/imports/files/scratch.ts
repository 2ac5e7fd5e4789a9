import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';

const MAX_UNWRITTEN_LENGTH = 2 ** 20;
// LevelDB maps the files that it has open into memory.
const SMALL = { maxOpenFiles: 74, maxFileSize: 2 ** 20 };

type Key = readonly string[];

/** A sorted map on disk, which holds the file's records so that memory does not. */
export class Scratch {
  readonly #folder = mkdtempSync(join(tmpdir(), 'hubbub-import-'));
  readonly #level = new ClassicLevel(this.#folder, SMALL);
  readonly #unwritten = new Map<string, string>();
  #unwrittenLength = 0;

  readonly #remove = () => rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });

  async open(): Promise<this> {
    process.once('exit', this.#remove);
    await this.#level.open();
    return this;
  }

  get<Value>(key: Key): Value | undefined {
    const name = key.join('\0');
    const json = this.#unwritten.get(name) ?? this.#level.getSync(name);
    return json === undefined ? undefined : JSON.parse(json);
  }

  async set(key: Key, value: unknown): Promise<void> {
    const [name, json] = [key.join('\0'), JSON.stringify(value)];
    this.#unwritten.set(name, json);
    this.#unwrittenLength += name.length + json.length;
    if (this.#unwrittenLength > MAX_UNWRITTEN_LENGTH) await this.#write();
  }

  /** The values whose keys start with this part, in the order of their keys. */
  async *values<Value>(first: string): AsyncGenerator<Value> {
    await this.#write();
    const range = { gt: `${first}\0`, lt: `${first}\x01`, highWaterMarkBytes: 2 ** 18 };
    for await (const json of this.#level.values(range)) yield JSON.parse(json);
  }

  async close(): Promise<void> {
    await this.#level.close();
    process.off('exit', this.#remove);
    this.#remove();
  }

  async #write(): Promise<void> {
    const batch = this.#level.batch();
    for (const [name, json] of this.#unwritten) batch.put(name, json);
    await batch.write();
    this.#unwritten.clear();
    this.#unwrittenLength = 0;
  }
}
