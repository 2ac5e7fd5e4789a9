// `hubbub/client` on Node, whose version 20 has no WebSocket.
import { WebSocket } from 'ws';
import { Client, type ClientOptions } from './client.ts';

export * from './api.ts';

export const createClient = (options: ClientOptions): Client =>
  new Client({ openSocket: (url) => new WebSocket(url), ...options });
