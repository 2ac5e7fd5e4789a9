import { remedyFor } from '../../api/check-definition.ts';
import type { RunnableActor } from '../../api/define-actor.ts';
import { DefinitionError } from '../../platform/errors.ts';
import { copyPlain, findFault, keyProblem, leastSizeOf } from '../../protocol/plain-data.ts';
import { packEntry } from '../../store/entries.ts';
import { MAX_BATCH_WEIGHT } from '../commits/batch-budget.ts';
import type { Cell } from '../commits/entry-cache.ts';
import type { Surroundings } from './surroundings.ts';

const MAX_VALUE_BYTES = 256 * 1024;
/** Below this estimate a value is sure to fit. */
const SMALL_VALUE_BYTES = MAX_VALUE_BYTES / 16;
const MAX_OPERATIONS = 10_000;
const OPERATION_WEIGHT = 300;
const MAX_TURN_BYTES = MAX_BATCH_WEIGHT / 8;

/** Checks and counts what one handler call passes in, so that nothing can poison the batch. */
export class TurnGuard {
  operationCount = 0;
  scanBytesLeft = MAX_TURN_BYTES;
  readonly #actor: RunnableActor;
  readonly #load: Surroundings['load'];
  #producedBytes = 0;
  #isClosed = false;

  constructor(actor: RunnableActor, load: Surroundings['load']) {
    this.#actor = actor;
    this.#load = load;
  }

  close(): void {
    this.#isClosed = true;
  }

  countScanned({ size }: Cell): void {
    this.count();
    this.scanBytesLeft -= size;
    if (this.scanBytesLeft >= 0) return;
    throw this.mistake(
      `one turn scanned over ${MAX_TURN_BYTES} bytes`,
      'Lower the limit, and go on in a message to itself.',
    );
  }

  /** Gives its size. */
  check(what: string, value: unknown): number {
    const fault = findFault(value);
    if (fault) throw this.mistake(`${what}${fault.path} ${fault.problem}`, remedyFor(fault));
    let size = leastSizeOf(value);
    if (size > SMALL_VALUE_BYTES) size = packEntry(this.#actor.version, value).length;
    this.#producedBytes += size;
    this.#load.weight += size;
    if (this.#producedBytes > MAX_TURN_BYTES)
      throw this.mistake(`one turn produced over ${MAX_TURN_BYTES} bytes`, 'Go on in a message to itself.');
    if (size <= MAX_VALUE_BYTES) return size;
    throw this.mistake(`${what} is over ${MAX_VALUE_BYTES} bytes`, 'Spread it over the entries of a collection.');
  }

  // The handler may go on to change what it passed.
  copy<Value>(what: string, value: Value): Value {
    this.check(what, value);
    return copyPlain(value);
  }

  toCell(what: string, value: unknown): Cell {
    const size = this.check(what, value);
    return { version: this.#actor.version, value: copyPlain(value) ?? null, size };
  }

  checkTimerName(name: string): void {
    this.checkKey("a timer's name", name);
    if (name.startsWith('$')) throw this.mistake(`a timer is named "${name}"`, 'Names that start with $ are reserved.');
  }

  checkKey(what: string, key: string): void {
    this.count();
    const problem = keyProblem(key);
    if (problem) throw this.mistake(`${what} ${problem}`, "Limit it in the message's schema.");
  }

  checkOpen(): void {
    if (this.#isClosed)
      throw this.mistake('its context was used after the handler returned', 'Use an effect or a timer.');
  }

  count(): void {
    this.checkOpen();
    this.#load.weight += OPERATION_WEIGHT;
    if (++this.operationCount <= MAX_OPERATIONS) return;
    throw this.mistake(`one turn made over ${MAX_OPERATIONS} reads and intents`, 'Go on in a message to itself.');
  }

  mistake(problem: string, remedy: string): DefinitionError {
    return new DefinitionError(`Actor "${this.#actor.name}"`, problem, remedy);
  }
}
