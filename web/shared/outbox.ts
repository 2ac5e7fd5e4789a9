// Messages on their way. Each is kept, under an idempotency key of its own, until the server has said how it ended.
// Any tab may send them. A tab sends a message only once all before it are accepted, and the key makes a repeat
// harmless, so tabs need no lock to keep them in order and single.
import { type Accepted, type Client, HubbubError, hasCode, type Outcome, type WriteOptions } from '../client/index.ts';
import { backoffMs, randomKey, sleep } from '../client/waiting.ts';
import { Kept, type Owner } from './kept.ts';

/** The tab that wrote a message sends it. Another steps in after this long, in case that one was closed. */
const STEP_IN_MS = 5000;
/** Told to wait for longer than this, it leaves the choice to the user. */
const LONGEST_PAUSE_MS = 60_000;

/** An error as plain data, which can be kept. */
export type Failure = Pick<HubbubError, 'code' | 'message' | 'status' | 'field' | 'retryAfterMs' | 'details'>;

export interface Unsent<Content> {
  name: string;
  place: string;
  content: Content;
  /** When it was written, or just after the one before it if the clock says otherwise. */
  order: number;
  idempotencyKey: string;
  /** It was sent, and may have arrived whatever the answer. */
  isTried?: boolean;
  accepted?: Pick<Accepted, 'id' | 'eventId'>;
  /** Why it still waits, or why it was refused. */
  error?: Failure;
  /** It stays until it is retried or deleted, and holds up no other. */
  isRefused?: boolean;
}

export interface Courier<Content> {
  client: Pick<Client, 'outcome'>;
  /** It must make the same request each time for one message. */
  write(message: Unsent<Content>, options: WriteOptions): Promise<Accepted>;
  /** Called in every tab, just before the message is deleted. It may be called again for the same message. */
  onApplied?(message: Unsent<Content>, result: unknown): void;
  onRefused?(message: Unsent<Content>): void;
}

function failureOf(error: unknown): Failure {
  if (!(error instanceof HubbubError)) return { code: 'client_error', message: String(error) };
  const { code, message, status, field, retryAfterMs, details } = error;
  return { code, message, status, field, retryAfterMs, details };
}

/** A sign-in that has run out is among these: the message waits for the next. */
function mayPass({ code, status = 0, retryAfterMs = 0 }: Failure): boolean {
  if (status === 429) return retryAfterMs <= LONGEST_PAUSE_MS;
  return status >= 500 || [401, 408].includes(status) || ['unreachable', 'bad_answer'].includes(code);
}

export class Outbox<Content> extends Kept<Unsent<Content>> {
  readonly #courier: Courier<Content>;
  readonly #signal: AbortSignal;
  readonly #awaited = new Set<string>();
  #isSending = false;
  #pause = new AbortController();

  constructor(owner: Owner, signal: AbortSignal, courier: Courier<Content>) {
    super(owner, 'unsent', signal);
    this.#courier = courier;
    this.#signal = signal;
    addEventListener('online', () => this.send(), { signal });
    queueMicrotask(() => this.send());
  }

  /** Oldest first. */
  get messages(): Unsent<Content>[] {
    const all = this.names().map((name) => this.get(name) as Unsent<Content>);
    return all.sort((one, other) => one.order - other.order || (one.name < other.name ? -1 : 1));
  }

  add(place: string, content: Content): void {
    this.readAgain();
    const name = randomKey();
    const order = Math.max(Date.now(), (this.messages.at(-1)?.order ?? 0) + 1);
    this.set(name, { name, place, content, order, idempotencyKey: name });
    this.send();
  }

  /** Does nothing to a message that has gone meanwhile. */
  amend({ name }: Unsent<Content>, changes: Partial<Unsent<Content>>): Unsent<Content> | undefined {
    this.readAgain();
    const current = this.get(name);
    if (current) this.set(name, { ...current, ...changes });
    return this.get(name);
  }

  retry(message: Unsent<Content>, content = message.content): void {
    this.amend(message, { content, error: undefined, isRefused: false });
    this.send();
  }

  /** Goes on now, without waiting for a pause to end. */
  send(): void {
    this.#pause.abort();
    for (const message of this.messages) this.#awaitOutcome(message);
    if (!this.#isSending) void this.#sendAll();
  }

  protected override changedElsewhere(message: Unsent<Content> | undefined): void {
    if (message) this.#awaitOutcome(message);
    setTimeout(() => this.#isSending || this.send(), STEP_IN_MS);
  }

  async #sendAll(): Promise<void> {
    this.#isSending = true;
    for (let failures = 0; !this.#signal.aborted; ) {
      this.readAgain();
      const next = this.messages.find(({ accepted, isRefused }) => !accepted && !isRefused);
      if (!next) break;
      this.#pause = new AbortController();
      const failure = await this.#sendOne(next);
      failures = failure ? failures + 1 : 0;
      const woken = AbortSignal.any([this.#signal, this.#pause.signal]);
      if (failure) await sleep((failure.retryAfterMs ?? 0) + backoffMs(failures), woken).catch(() => {});
    }
    this.#isSending = false;
  }

  /** Gives the failure, if the message must be sent again. */
  async #sendOne(message: Unsent<Content>): Promise<Failure | undefined> {
    const { idempotencyKey, isTried } = message;
    if (!isTried) this.amend(message, { isTried: true });
    try {
      const options = { idempotencyKey, signal: this.#signal, retryForMs: 0 };
      const { id, eventId, outcome } = await this.#courier.write(message, options);
      const changes = { accepted: { id, eventId }, error: undefined, isRefused: false };
      this.#awaitOutcome(this.amend(message, changes) ?? { ...message, ...changes }, outcome);
    } catch (thrown) {
      // Another tab may have got it through meanwhile.
      this.readAgain();
      if (this.#signal.aborted || this.get(message.name)?.accepted) return undefined;
      const error = failureOf(thrown);
      if (mayPass(error)) return this.amend(message, { error }) && error;
      this.#refuse(message, { error });
    }
    return undefined;
  }

  #awaitOutcome(message: Unsent<Content>, ask?: Accepted['outcome']): void {
    const { eventId } = message.accepted ?? {};
    const signal = this.#signal;
    if (!eventId || signal.aborted || this.#awaited.has(eventId)) return;
    this.#awaited.add(eventId);
    void (ask?.({ signal }) ?? this.#courier.client.outcome(eventId, { signal }))
      .finally(() => this.#awaited.delete(eventId))
      .then(
        (outcome) => signal.aborted || this.#end(message, outcome),
        (error: unknown) => {
          if (signal.aborted) return;
          // Sending it again is safe, since the id of what it creates comes from its key.
          if (hasCode(error, 'outcome_expired', 'not_found')) this.amend(message, { accepted: undefined });
          setTimeout(() => this.send(), STEP_IN_MS);
        },
      );
  }

  #end(message: Unsent<Content>, outcome: Outcome): void {
    this.readAgain();
    if (outcome.status === 'applied') {
      this.#courier.onApplied?.(message, outcome.result);
      this.delete(message.name);
    } else if (this.get(message.name)?.accepted?.eventId === outcome.eventId) {
      // The old key would only fetch the same refusal.
      this.#refuse(message, { error: outcome.error, accepted: undefined, isTried: false, idempotencyKey: randomKey() });
    }
  }

  #refuse(message: Unsent<Content>, changes: Partial<Unsent<Content>>): void {
    const refused = this.amend(message, { ...changes, isRefused: true });
    if (refused) this.#courier.onRefused?.(refused);
  }
}
