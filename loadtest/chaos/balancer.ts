import { randomUUID } from 'node:crypto';
import { Agent, type Dispatcher } from 'undici';
import { tokenFor } from '../lab/client.ts';
import type { ChaosNode } from './node.ts';
import type { Trial } from './trial.ts';

const TIMEOUT_MS = 4000;
const AVOID_FOR_MS = 10_000;
const WAIT_SECONDS = 2;
const NO_ANSWER = 0;
const WORTH_RETRYING = [NO_ANSWER, 429, 503];

export interface Request {
  method?: Dispatcher.HttpMethod;
  path: string;
  token?: string;
  body?: object;
  idempotencyKey?: string;
  waitsForOutcome?: boolean;
}

export interface Outcome {
  id: string;
  status: string;
  result?: { status?: string };
}

/** Spreads requests over the nodes, and knows no more of their health than a load balancer would. */
export class Balancer {
  readonly token = tokenFor('chaos', { roles: ['admin'], exp: Math.floor(Date.now() / 1000) + 86_400 });
  readonly #trial: Trial;
  readonly #agent = new Agent();
  #turn = 0;

  constructor(trial: Trial) {
    this.#trial = trial;
  }

  pick(except?: ChaosNode): ChaosNode | undefined {
    const listening = this.#trial.nodes.filter((node) => node.takesRequests && node !== except);
    const prompt = listening.filter((node) => performance.now() - node.timedOutAt > AVOID_FOR_MS);
    const choice = prompt.length > 0 ? prompt : listening;
    return choice[this.#turn++ % choice.length];
  }

  /** One attempt. Gives the body of a 2xx answer. */
  async attempt(request: Request, node = this.pick()): Promise<string | undefined> {
    if (!node) return undefined;
    const { status, text } = await this.#exchange(request, node);
    if (status >= 200 && status < 300) return text;
    if (!WORTH_RETRYING.includes(status)) this.#trial.violate('bad answer', `${request.path}: ${status} ${text}`);
    return undefined;
  }

  async read<Answer>(path: string, token?: string): Promise<Answer> {
    return JSON.parse(await this.insist({ method: 'GET', path, token }));
  }

  /** Sends the same request until it succeeds. */
  async insist(request: Request): Promise<string> {
    return (
      (await this.attempt(request)) ?? this.#trial.until(`${request.path} is answered`, () => this.attempt(request))
    );
  }

  /** Gives the id of what the write creates, once it is accepted. */
  async write(request: Request): Promise<string> {
    const answer = await this.insist({ idempotencyKey: randomUUID(), ...request });
    this.#trial.acceptedCount++;
    return JSON.parse(answer).id;
  }

  /** Sends the same write until it has an outcome. */
  async ask(request: Request, except?: ChaosNode): Promise<Outcome> {
    const waiting = { idempotencyKey: randomUUID(), ...request, waitsForOutcome: true };
    const outcome = await this.#trial.until(`${request.path} has an outcome`, async () => {
      const node = this.pick(except);
      const answer: Outcome | undefined = JSON.parse((node && (await this.attempt(waiting, node))) ?? 'null');
      return answer?.status !== 'accepted' && answer;
    });
    this.#trial.acceptedCount++;
    return outcome;
  }

  /** Every item of a list. */
  async walk<Item>(path: string, query: Record<string, string> = {}, token?: string): Promise<Item[]> {
    const items: Item[] = [];
    const search = new URLSearchParams({ ...query, limit: '100' });
    for (;;) {
      const page = await this.read<{ items: Item[]; nextCursor: string | null }>(`${path}?${search}`, token);
      items.push(...page.items);
      if (!page.nextCursor) return items;
      search.set('cursor', page.nextCursor);
    }
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  // Without streams, which would double the cost of the load.
  #exchange(request: Request, node: ChaosNode): Promise<{ status: number; text: string }> {
    const { method = 'POST', path, token = this.token, body, idempotencyKey, waitsForOutcome } = request;
    const headers: Record<string, string> = { authorization: `Bearer ${token}` };
    if (body) headers['content-type'] = 'application/json';
    if (idempotencyKey) headers['idempotency-key'] = idempotencyKey;
    if (waitsForOutcome) headers.prefer = `wait=${WAIT_SECONDS}`;
    const headersTimeout = TIMEOUT_MS + (waitsForOutcome ? WAIT_SECONDS * 1000 : 0);
    const options = { origin: node.url, method, path, headers, body: body && JSON.stringify(body), headersTimeout };
    return new Promise((resolve) => {
      let status = NO_ANSWER;
      const chunks: Buffer[] = [];
      this.#agent.dispatch(options, {
        onConnect() {},
        onHeaders(code) {
          status = code;
          return true;
        },
        onData: (chunk) => chunks.push(Buffer.from(chunk)) > 0,
        onComplete: () => resolve({ status, text: Buffer.concat(chunks).toString() }),
        onError(error) {
          if (error.name === 'HeadersTimeoutError') node.timedOutAt = performance.now();
          resolve({ status: NO_ANSWER, text: '' });
        },
      });
    });
  }
}
