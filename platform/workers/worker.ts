import type { TurnMarker } from './turn-marker.ts';

/** A role's work, done a step at a time. Its input and result can cross threads. */
export interface StepWorker<Input, Result> {
  step(input: Input): Promise<Result>;
  close(): Promise<void>;
}

/** What a worker gets from whatever runs it. */
export interface WorkerHost {
  marker: TurnMarker;
  /** Asks for another step soon. */
  wake(): void;
}

/** Starts a worker in a worker, or, under the test kit, in this thread. */
export type StartWorker<Input, Result> = (name: string, wake: () => void) => StepWorker<Input, Result>;

/** A step was cut short, because its worker hung or died. The next step starts a new worker. */
export class WorkerLost extends Error {
  override name = 'WorkerLost';
  readonly hung: boolean;
  /** The turn that was running, if any. */
  readonly turnId: string | undefined;

  constructor(message: string, hung: boolean, turnId: string | undefined) {
    super(message);
    this.hung = hung;
    this.turnId = turnId;
  }
}
