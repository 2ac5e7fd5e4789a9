export * from './awaitable.ts';
export * from './lists.ts';
export * from './per-node.ts';
export * from './schemas.ts';
