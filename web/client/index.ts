// `hubbub/client` wherever there is a global WebSocket.
import { Client, type ClientOptions } from './client.ts';

export * from './api.ts';

export const createClient = (options: ClientOptions): Client =>
  new Client({ openSocket: (url) => new WebSocket(url), ...options });
