import { defineConfig, defineFeature, defineRoute, Key, Type } from 'hubbub';
import { room } from './room.ts';
import { playerViews, viewsPerMinute } from './views.ts';
import { paymentHook, wallet } from './wallet.ts';

const readWallet = defineRoute({
  path: '/v1/me/wallet',
  summary: "Read the caller's coins",
  allow: 'user',
  response: Type.Object({ coins: Type.Integer() }),
  handle: async ({ node, caller }) => (await node.read(wallet.state, caller.id)) ?? { coins: 0 },
});

const readTop = defineRoute({
  path: '/v1/rooms/:room/top',
  summary: "Read a room's top gifters",
  allow: 'anyone',
  params: Type.Object({ room: Key(100) }),
  response: Type.Object({ top: Type.Array(Type.Object({ user: Type.String(), total: Type.Integer() })) }),
  handle: async ({ node, params }) => ({ top: (await node.read(room.state, params.room))?.top ?? [] }),
});

const gifts = defineFeature({
  name: 'gifts',
  actors: [wallet, room, viewsPerMinute],
  consumers: [playerViews],
  routes: [paymentHook, readWallet, readTop],
  channels: [
    { kind: 'room', allow: () => true },
    { kind: 'wallet', allow: ({ caller, key }) => caller?.id === key },
  ],
});

export default defineConfig({
  features: [gifts],
  sinks: [
    {
      name: 'finance',
      topic: process.env.FINANCE_TOPIC ?? 'gifts.events',
      kinds: ['gift.received', 'gift.refunded', 'payout.due', 'views.counted'],
    },
  ],
});
