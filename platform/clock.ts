/** Milliseconds since 1970. It is handed in, so that a test can move it. It can step either way, so it measures nothing. */
export type Clock = () => number;

export const HOUR_MS = 3_600_000;

/** Real time with a fraction, for spans and durations. */
export const preciseNow = (): number => performance.timeOrigin + performance.now();
