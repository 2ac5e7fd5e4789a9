import { HubbubError } from '../client/index.ts';
import { randomKey } from '../client/waiting.ts';

/** What someone is writing. It is emptied when sent, and gets its text back if that fails. */
export class Draft {
  text = '';
  error: unknown;
  /** The keys of texts that may have arrived although sending them failed. */
  readonly #unsure = new Map<string, string>();

  take(): string {
    const { text } = this;
    this.text = '';
    this.error = undefined;
    return text;
  }

  /** The same text goes under the same key again, so that it cannot appear twice. */
  keyFor(text: string): string {
    const key = this.#unsure.get(text) ?? randomKey();
    this.#unsure.delete(text);
    return key;
  }

  giveBack(text: string, key: string, error: unknown): void {
    const hasEnded = error instanceof HubbubError && error.eventId !== undefined;
    if (!hasEnded) this.#unsure.set(text, key);
    this.text = this.text.trim() && this.text !== text ? `${this.text}\n\n${text}` : text;
    this.error = error;
  }
}
