// What browsers and Node both export.
export type { ChannelEvent, Subscriber } from './channels.ts';
export type * from './client.ts';
export { type Claims, readClaims, type TokenSource } from './credentials.ts';
export { HubbubError, hasCode } from './errors.ts';
export type * from './events.ts';
export type { RequestOptions } from './http.ts';
export type { Outcome } from './outcomes.ts';
export { pageTarget } from './page-target.ts';
export type { Calls, Writes } from './routes.ts';
