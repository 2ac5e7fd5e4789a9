// Pinned at 1.5, which ships no types: loading 1.6.0 crashes Node 20.
declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on the whole file, or gives false if it is held through another descriptor. */
  export function tryLock(descriptor: number): boolean;
}
