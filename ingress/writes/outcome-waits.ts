import { preciseNow } from '../../platform/clock.ts';
import type { Sql } from '../../platform/database/database.ts';
import { getOrCreate } from '../../platform/maps.ts';
import { Pump } from '../../platform/pump.ts';
import type { Bus } from '../../platform/redis/shared-tier.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import type { Outcome } from '../../protocol/envelope.ts';
import type { EventAddress } from '../../protocol/ids.ts';
import { onHint } from '../../store/hints.ts';
import { loadOutcomes } from '../../store/outcomes.ts';

const POLL_EVERY_MS = 250;
const MAX_WAITS = 50_000;

interface Wait extends EventAddress {
  startedAt: number;
  end(outcome?: Outcome): void;
}

/** The requests that asked for `Prefer: wait`. A hint answers them at once, and a poll if the hint was lost. */
export class OutcomeWaits {
  readonly #waits = new Map<string, Set<Wait>>();
  readonly #pump: Pump;
  readonly #bus: Bus;
  readonly #callers = new Map<string, { waitCount: number; stopListening(): void }>();
  #count = 0;

  constructor(sql: Sql, bus: Bus, logger: Logger) {
    this.#bus = bus;
    this.#pump = new Pump('polling for outcomes', logger, async () => {
      const overdue = this.#all().filter(({ startedAt }) => preciseNow() - startedAt > POLL_EVERY_MS);
      for (const [index, outcome] of (await loadOutcomes(sql, overdue)).entries()) {
        if (outcome && outcome.status !== 'pending') overdue[index]?.end(outcome);
      }
      return { againInMs: POLL_EVERY_MS };
    });
    this.#pump.wake();
  }

  /** Call it before the append, since the outcome can overtake the append's answer. Undefined means "not in time". */
  begin(
    address: EventAddress,
    callerId: string,
    timeoutMs: number,
  ): { outcome: Promise<Outcome | undefined>; cancel(): void } | undefined {
    if (this.#count >= MAX_WAITS) return undefined;
    const wait = { ...address, startedAt: preciseNow() } as Wait;
    const others = this.#waits.get(address.envelopeId) ?? new Set();
    this.#waits.set(address.envelopeId, others.add(wait));
    this.#count++;
    const release = this.#listenFor(callerId);
    const outcome = new Promise<Outcome | undefined>((resolve) => {
      const timer = setTimeout(() => wait.end(), timeoutMs);
      wait.end = (ending) => {
        if (!others.delete(wait)) return;
        if (others.size === 0) this.#waits.delete(address.envelopeId);
        this.#count--;
        release();
        clearTimeout(timer);
        resolve(ending);
      };
    });
    return { outcome, cancel: () => wait.end() };
  }

  /** Lets every waiting request answer 202. */
  endAll(): void {
    for (const wait of this.#all()) wait.end();
  }

  async stop(): Promise<void> {
    await this.#pump.stop();
  }

  /** One listener serves all of a caller's waits. Returns the function that gives up this one's share in it. */
  #listenFor(callerId: string): () => void {
    const caller = getOrCreate(this.#callers, callerId, () => ({
      waitCount: 0,
      stopListening: onHint(this.#bus, `outcomes:${callerId}`, (hints) => {
        for (const [, envelopeId, , outcome] of hints) {
          for (const wait of this.#waits.get(envelopeId) ?? []) wait.end(outcome);
        }
      }),
    }));
    caller.waitCount++;
    return () => {
      if (--caller.waitCount > 0) return;
      caller.stopListening();
      this.#callers.delete(callerId);
    };
  }

  #all(): Wait[] {
    return [...this.#waits.values()].flatMap((waits) => [...waits]);
  }
}
