import type { Answer, Scene } from './scene.ts';

/** One pass through all operations. Later ones work on what earlier ones made. */
export interface Visit {
  scene: Scene;
  key: number;
  /** No other visit has it. */
  number: number;
  /** The key's user. */
  own: string;
  /** A user who is new. */
  visitor: string;
  made: Record<string, Answer>;
  /** What to close after the pass. */
  opened: { close(): unknown }[];
}

export interface Operation {
  name: string;
  run(visit: Visit): Promise<unknown>;
  /** It only sets up what later operations need. */
  isUntimed?: boolean;
  /** The caller's CPU time counts too, since the caller is Hubbub's code. */
  countsCaller?: boolean;
}
