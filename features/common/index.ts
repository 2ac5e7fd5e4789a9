export * from './awaitable.ts';
export * from './lists.ts';
export * from './schemas.ts';
