// Keeps a target's first page and counts in every node's memory, ahead of an expected crowd.
import { defineRoute, type NodeServices, Type } from '../../../index.ts';
import { rulesView, TargetParams } from '../../targets/index.ts';
import { countsView } from './counts.ts';
import { type PagesView, pageKey } from './pages.ts';

const TOPIC = 'comments-warm';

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
  return node.bus.subscribe(TOPIC, (payload) => {
    const [target, seconds] = JSON.parse(payload.toString());
    node.views.keepFresh(rulesView, target, seconds * 1000);
    node.views.keepFresh(countsView, target, seconds * 1000);
    node.views.keepFresh(pages, pageKey({ target, order: 'hot' }), seconds * 1000);
  });
}
