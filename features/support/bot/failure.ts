import { type EffectFailure, FinalError } from '../../../index.ts';

const REASONS = ['refused', 'bad_reply', 'too_large'] as const;

/** Not worth another attempt. Only an error's message comes back from an effect, so that starts with the reason. */
export class Failure extends FinalError {
  constructor(reason: (typeof REASONS)[number], detail: string) {
    super(`${reason}: ${detail}`);
  }
}

export function reasonOf({ message, timedOut }: Partial<EffectFailure>): string {
  return timedOut ? 'timeout' : (REASONS.find((reason) => message?.startsWith(`${reason}: `)) ?? 'error');
}
