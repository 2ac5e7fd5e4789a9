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
  /** Set while it may have arrived unconfirmed: the ids of what looked like it before it was first sent. */
  lookalikes?: string[];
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
  /** The ids of what the user has at its place with the same content. A push can outrun the answer, or outlive it. */
  copiesOf?(message: Unsent<Content>): string[];
  /** Called in every tab, perhaps twice. The message is deleted once this has ended, and has put its copy in sight. */
  onApplied?(message: Unsent<Content>, result: unknown): unknown;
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

const isDue = ({ accepted, isRefused }: Unsent<unknown>) => !accepted && !isRefused;

export class Outbox<Content> extends Kept<Unsent<Content>> {
  readonly #courier: Courier<Content>;
  readonly #signal: AbortSignal;
  readonly #awaited = new Set<string>();
  readonly #acceptedIds = new Set<string>();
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

  /** Those that the server's own copy does not show yet. One that is held up has the error of the one before it. */
  get unseen(): Unsent<Content>[] {
    const { messages } = this;
    const error = messages.find(isDue)?.error;
    return messages.filter((one) => !this.#isSeen(one)).map((one) => (isDue(one) ? { ...one, error } : one));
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

  #isSeen(message: Unsent<Content>): boolean {
    const { accepted, lookalikes } = message;
    const isIt = (id: string) =>
      accepted ? id === accepted.id : lookalikes && !lookalikes.includes(id) && !this.#acceptedIds.has(id);
    return this.#courier.copiesOf?.(message).some(isIt) ?? false;
  }

  async #sendAll(): Promise<void> {
    this.#isSending = true;
    for (let failures = 0; !this.#signal.aborted; ) {
      this.readAgain();
      const next = this.messages.find(isDue);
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
    const { idempotencyKey, lookalikes } = message;
    if (!lookalikes) this.amend(message, { lookalikes: this.#courier.copiesOf?.(message) ?? [] });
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
      // After a 4xx, this attempt at least has left nothing behind.
      const changes = (error.status ?? 500) < 500 && error.status !== 408 ? { error, lookalikes } : { error };
      if (mayPass(error)) return this.amend(message, changes) && error;
      if (this.#isSeen(message)) this.delete(message.name);
      else this.#refuse(message, { error, lookalikes });
    }
    return undefined;
  }

  #awaitOutcome(message: Unsent<Content>, ask?: Accepted['outcome']): void {
    const { id, eventId } = message.accepted ?? {};
    if (id) this.#acceptedIds.add(id);
    const signal = this.#signal;
    if (!eventId || signal.aborted || this.#awaited.has(eventId)) return;
    this.#awaited.add(eventId);
    void (ask?.({ signal }) ?? this.#courier.client.outcome(eventId, { signal }))
      .then(
        (outcome) => (signal.aborted ? undefined : this.#end(message, outcome)),
        (error: unknown) => {
          if (signal.aborted) return;
          // Sending it again is safe, since the id of what it creates comes from its key.
          if (hasCode(error, 'outcome_expired', 'not_found')) this.amend(message, { accepted: undefined });
          setTimeout(() => this.send(), STEP_IN_MS);
        },
      )
      .finally(() => this.#awaited.delete(eventId));
  }

  async #end(message: Unsent<Content>, outcome: Outcome): Promise<void> {
    this.readAgain();
    if (outcome.status === 'applied') {
      await this.#courier.onApplied?.(message, outcome.result);
      this.delete(message.name);
    } else if (this.get(message.name)?.accepted?.eventId === outcome.eventId) {
      // The old key would only fetch the same refusal.
      const afresh = { accepted: undefined, lookalikes: undefined, idempotencyKey: randomKey() };
      this.#refuse(message, { ...afresh, error: outcome.error });
    }
  }

  #refuse(message: Unsent<Content>, changes: Partial<Unsent<Content>>): void {
    const refused = this.amend(message, { ...changes, isRefused: true });
    if (refused) this.#courier.onRefused?.(refused);
  }
}
