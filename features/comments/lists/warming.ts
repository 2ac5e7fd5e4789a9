// Keeps a target's first page and counts in every node's memory, ahead of an expected crowd.
import { LRUCache } from 'lru-cache';
import { defineRoute, type NodeServices, Type } from '../../../index.ts';
import { TargetParams, targetRules } from '../../targets/index.ts';
import { countsView } from './counts.ts';
import { type PagesView, pageKey } from './pages.ts';

const TOPIC = 'comments-warm';
const EVERY_MS = 250;
const MAX_WARMED_TARGETS = 100;

export const warmRoute = defineRoute({
  method: 'POST',
  path: '/v1/admin/targets/:target/warm',
  summary: "Keep a target's hot page and counts in every node's memory for a while",
  allow: ['admin'],
  group: 'admin',
  params: TargetParams,
  body: Type.Object({ seconds: Type.Optional(Type.Integer({ minimum: 1, maximum: 3600 })) }),
  response: Type.Object({ seconds: Type.Integer() }),
  handle({ node, params, body: { seconds = 300 } }) {
    node.bus.publish(TOPIC, Buffer.from(JSON.stringify([params.target, seconds])));
    return { seconds };
  },
});

export function keepWarm(node: NodeServices, pages: PagesView): () => void {
  const warmed = new LRUCache<string, true>({ max: MAX_WARMED_TARGETS });
  const warm = (target: string) =>
    void Promise.allSettled([
      targetRules(node, target),
      node.views.get(countsView, target),
      node.views.get(pages, pageKey({ target, order: 'hot' })),
    ]);
  const unsubscribe = node.bus.subscribe(TOPIC, (payload) => {
    const [target, seconds] = JSON.parse(payload.toString());
    warmed.set(target, true, { ttl: seconds * 1000 });
    warm(target);
  });
  const timer = setInterval(() => [...warmed.keys()].map(warm), EVERY_MS).unref();
  return () => {
    unsubscribe();
    clearInterval(timer);
  };
}
