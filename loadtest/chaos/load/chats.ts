// Customers who ask about orders 1, 2, 3 and so on. Each answer takes two effects, which hold the session meanwhile.
import { upTo } from '../../lab/client.ts';
import { compare, type Violation } from '../checker.ts';
import { extend, type Runs } from '../runs.ts';
import type { Trial } from '../trial.ts';
import { lastingTokenFor } from './community.ts';
import { repeat, type Workload } from './workload.ts';

const CUSTOMER_COUNT = 4;
const QUESTIONS_PER_SESSION = 40;

interface Session {
  path: string;
  token: string;
  sentCount: number;
}

export class Chats implements Workload {
  readonly #trial: Trial;
  readonly #perSecond: number;
  readonly #sessions: Session[] = [];

  constructor(trial: Trial, perSecond: number) {
    this.#trial = trial;
    this.#perSecond = perSecond;
  }

  run(): Promise<void> {
    return this.#trial.together(upTo(CUSTOMER_COUNT).map((at) => this.#chat(lastingTokenFor(`customer-${at}`))));
  }

  async check(): Promise<Violation[]> {
    const violations: Violation[] = [];
    for (const { path, token, sentCount } of this.#sessions) {
      const messages = await this.#trial.balancer.walk<{ from: string; text: string }>(path, {}, token);
      const answers = messages.filter(({ from }) => from === 'bot').map(({ text }) => Number(text) || 0);
      violations.push(...compare({ writer: path, sentCount, isOrdered: true }, answers.reduce<Runs>(extend, [])));
    }
    return violations;
  }

  #chat(token: string): Promise<void> {
    const { balancer } = this.#trial;
    let session: Session | undefined;
    return repeat(this.#trial, (1000 * CUSTOMER_COUNT) / this.#perSecond, async () => {
      if (!session || session.sentCount === QUESTIONS_PER_SESSION) {
        const id = await balancer.write({ path: '/v1/sessions', token, body: {} });
        session = { path: `/v1/sessions/${id}/messages`, token, sentCount: 0 };
        this.#sessions.push(session);
      }
      await balancer.write({ path: session.path, token, body: { text: `where is order ${++session.sentCount}?` } });
      this.#trial.count('chat questions');
    });
  }
}
