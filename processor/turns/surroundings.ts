import type { RunnableActor } from '../../api/define-actor.ts';
import type { SinkConfig, WebhookConfig } from '../../platform/settings/engine-config.ts';
import type { TurnMarker } from '../../platform/workers/turn-marker.ts';
import type { Failure } from '../../store/delivery.ts';

/** What every turn of one batch shares. */
export interface Surroundings {
  now: number;
  actors: ReadonlyMap<string, RunnableActor>;
  webhooks: readonly WebhookConfig[];
  sinks: readonly SinkConfig[];
  marker: TurnMarker;
  /** Roughly the bytes that the batch's turns have produced, and the most that they may. */
  load: { weight: number; limit: number };
  /** Deliveries that hung or killed a worker, by id. They become dead letters without running again. */
  condemned: ReadonlyMap<string, Failure>;
}
