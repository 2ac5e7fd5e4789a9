// Each frame of the socket, and each method of the client.
import { on, once } from 'node:events';
import { WebSocket } from 'ws';
import { createClient } from '../../web/client/node.ts';
import { textOf } from '../bench/workloads.ts';
import type { Operation, Visit } from './operation.ts';

const WAIT_LIMIT_MS = 120_000;
const WALKED_COUNT = 40;
const POST = 'POST /v1/targets/:target/comments';
const LIST = 'GET /v1/targets/:target/comments';

const sockets = new WeakMap<Visit, WebSocket>();
const clients = new WeakMap<Visit, ReturnType<typeof createClient>>();
const channelOf = ({ key }: Visit) => `target:target-${key}`;
const paramsOf = ({ key }: Visit) => ({ target: `target-${key}` });
const postOf = (visit: Visit) => ({ params: paramsOf(visit), body: { text: textOf(visit.number) } });

/** Does something, and waits for a frame that has this text. */
async function until(visit: Visit, text: string, act: (socket: WebSocket) => unknown): Promise<void> {
  const socket = sockets.get(visit) as WebSocket;
  const frames = on(socket, 'message', { signal: AbortSignal.timeout(WAIT_LIMIT_MS) });
  await act(socket);
  for await (const [frame] of frames) {
    if (String(frame).includes(text)) return;
    if (String(frame).includes('"type":"error"')) throw new Error(`The socket got ${frame}.`);
  }
}

const exchange = (visit: Visit, frame: object, answer: string) =>
  until(visit, `"type":"${answer}"`, (socket) => socket.send(JSON.stringify(frame)));

const SOCKET: Record<string, Operation['run']> = {
  async 'open and auth'(visit) {
    const socket = new WebSocket(`${visit.scene.hubbub.first.url.replace('http', 'ws')}/v1/ws`);
    sockets.set(visit, socket);
    visit.opened.push(socket);
    await once(socket, 'open');
    await exchange(visit, { type: 'auth', token: visit.visitor }, 'ready');
  },
  ping: (visit) => exchange(visit, { type: 'ping' }, 'pong'),
  outcome: (visit) =>
    until(visit, '"type":"outcome"', () => visit.scene.ask('POST /v1/me/check-ins', { token: visit.visitor })),
  subscribe: (visit) => exchange(visit, { type: 'subscribe', channel: channelOf(visit) }, 'subscribed'),
  events(visit) {
    const body = { text: `Seen live by visit ${visit.number}.` };
    const post = () => visit.scene.ask(`POST /v1/targets/target-${visit.key}/comments`, { token: visit.visitor, body });
    return until(visit, body.text, post);
  },
  unsubscribe: (visit) => exchange(visit, { type: 'unsubscribe', channel: channelOf(visit) }, 'unsubscribed'),
  async 'resume from the start'(visit) {
    await exchange(visit, { type: 'subscribe', channel: channelOf(visit), cursor: '0' }, 'subscribed');
    await exchange(visit, { type: 'unsubscribe', channel: channelOf(visit) }, 'unsubscribed');
  },
};

function clientOf(visit: Visit) {
  let client = clients.get(visit);
  if (!client) {
    client = createClient({ url: visit.scene.hubbub.first.url, token: visit.visitor });
    clients.set(visit, client);
    visit.opened.push(client);
  }
  return client;
}

const CLIENT: Record<string, Operation['run']> = {
  call: (visit) => clientOf(visit).call(LIST, { params: paramsOf(visit) }),
  async items(visit) {
    let count = 0;
    for await (const _ of clientOf(visit).items(LIST, { params: paramsOf(visit) })) if (++count === WALKED_COUNT) break;
  },
  'write and outcome': async (visit) => (await clientOf(visit).write(POST, postOf(visit))).outcome(),
  apply: (visit) => clientOf(visit).apply(POST, postOf(visit)),
  subscribe: (visit) =>
    new Promise((onReload, onRefused) => {
      clientOf(visit).subscribe(channelOf(visit), { onEvents() {}, onReload: () => onReload(undefined), onRefused });
    }),
};

export const LIVE: Operation[] = [
  ...Object.entries(SOCKET).map(([name, run]) => ({ name: `socket: ${name}`, run })),
  ...Object.entries(CLIENT).map(([name, run]) => ({ name: `client: ${name}`, run, countsCaller: true })),
];
