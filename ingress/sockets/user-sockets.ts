import { preciseNow } from '../../platform/clock.ts';
import { getOrCreate } from '../../platform/maps.ts';
import type { Bus } from '../../platform/redis/shared-tier.ts';
import type { Tracing } from '../../platform/telemetry/spans.ts';
import type { Ids } from '../../protocol/ids.ts';
import { type OutcomeHint, onHint } from '../../store/hints.ts';
import type { Connection } from './connection.ts';

/** The signed-in sockets of this node. Each gets the outcomes of its user's writes. */
export class UserSockets {
  readonly #bus: Bus;
  readonly #stopListening = new Map<string, () => void>();
  readonly #byUser = new Map<string, Set<Connection>>();
  readonly #ids: Ids;
  readonly #tracing: Tracing;

  constructor(bus: Bus, ids: Ids, tracing: Tracing) {
    this.#ids = ids;
    this.#tracing = tracing;
    this.#bus = bus;
    // Outcomes from other nodes were lost while Redis was away. Channels heal by themselves.
    bus.onReconnect(() => {
      for (const connections of this.#byUser.values())
        for (const connection of connections) connection.send({ type: 'resync' });
    });
  }

  countOf(user: string): number {
    return this.#byUser.get(user)?.size ?? 0;
  }

  add(user: string, connection: Connection): void {
    getOrCreate(this.#byUser, user, () => new Set()).add(connection);
    getOrCreate(this.#stopListening, user, () =>
      onHint(this.#bus, `outcomes:${user}`, (hints) => {
        for (const hint of hints) this.#push(hint);
      }),
    );
  }

  remove(user: string, connection: Connection): void {
    const connections = this.#byUser.get(user);
    if (!connections?.delete(connection) || connections.size > 0) return;
    this.#byUser.delete(user);
    this.#stopListening.get(user)?.();
    this.#stopListening.delete(user);
  }

  stop(): void {
    for (const stopListening of this.#stopListening.values()) stopListening();
  }

  #push([user, envelopeId, partition, outcome, parent]: OutcomeHint): void {
    const connections = this.#byUser.get(user);
    if (!connections) return;
    const startedAt = preciseNow();
    const eventId = this.#ids.eventId(envelopeId, partition, user);
    const text = JSON.stringify({ type: 'outcome', eventId, ...outcome });
    for (const connection of connections) connection.sendText(text);
    if (!parent) return;
    const attributes = { 'hubbub.event_id': eventId, 'hubbub.socket_count': connections.size };
    this.#tracing.record([
      { name: 'push outcome', kind: 'producer', parent, startedAt, endedAt: preciseNow(), attributes },
    ]);
  }
}
