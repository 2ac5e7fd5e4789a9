const MAX_ID_BYTES = 56;

/** Shared memory in which a worker notes whose code it is running, so that a hang or a death can be blamed. */
export class TurnMarker {
  readonly memory: SharedArrayBuffer;
  /** The number of turns begun, and the length of the current turn's id, which is 0 between turns. */
  readonly #counters: Int32Array;
  readonly #id: Buffer;

  constructor(memory = new SharedArrayBuffer(8 + MAX_ID_BYTES)) {
    this.memory = memory;
    this.#counters = new Int32Array(memory, 0, 2);
    this.#id = Buffer.from(memory, 8);
  }

  begin(id: string): void {
    Atomics.add(this.#counters, 0, 1);
    Atomics.store(this.#counters, 1, this.#id.write(id, 'latin1'));
  }

  /** Shows that the worker's event loop still turns. */
  beat(): void {
    Atomics.add(this.#counters, 0, 1);
  }

  end(): void {
    Atomics.store(this.#counters, 1, 0);
  }

  get turnCount(): number {
    return Atomics.load(this.#counters, 0);
  }

  get currentId(): string | undefined {
    const length = Atomics.load(this.#counters, 1);
    return length === 0 ? undefined : this.#id.toString('latin1', 0, length);
  }
}
