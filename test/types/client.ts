// Checked by `npm run typecheck`: each line under @ts-expect-error must fail to compile.
import { createClient } from '../../web/client/node.ts';
import type { order } from './actors.ts';

const client = createClient({ url: 'http://127.0.0.1:8080', token: async () => 'token' });

const mine = client.actor<typeof order>('order', '7');
await mine.apply('place', { item: 'tea' });
// @ts-expect-error: no such message
await mine.apply('plac', { item: 'tea' });
// @ts-expect-error: wrong payload
await mine.write('place', { item: 1 });

const params = { session: 's' };
await client.write('POST /v1/sessions');
await client.write('POST /v1/sessions/:session/messages', { params, body: { text: 'Hello' } });
// @ts-expect-error: the body is required
await client.write('POST /v1/sessions/:session/messages', { params });
// @ts-expect-error: the params are required
await client.call('GET /v1/sessions/:session');
// @ts-expect-error: a write is no call
await client.call('POST /v1/sessions');
// @ts-expect-error: no such status
await client.call('GET /v1/support/queue', { query: { status: 'lost' } });

(await client.call('GET /v1/sessions')).items[0]?.status satisfies string | undefined;
for await (const message of client.items('GET /v1/sessions/:session/messages', { params })) {
  message.sequence satisfies number;
  // @ts-expect-error: no such field
  message.likeCount;
}
// @ts-expect-error: not a list
client.items('GET /v1/sessions/:session', { params });

client.subscribe(`session:${params.session}`, {
  onEvents([event]) {
    if (event?.kind === 'chat.reply') event.choices satisfies string[];
    // @ts-expect-error: a status has no text
    if (event?.kind === 'chat.status') event.text;
  },
});

declare module '../../web/client/node.ts' {
  interface Calls {
    'GET /v1/polls/:poll': { params: { poll: string }; response: { votes: number } };
  }
}
(await client.call('GET /v1/polls/:poll', { params: { poll: 'lunch' } })).votes satisfies number;
