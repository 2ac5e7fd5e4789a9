import { defineView, type NodeServices, type Page, type Sql } from '../../../index.ts';
import { type Awaitable, andThen, perNode } from '../../common/index.ts';

const POLL_EVERY_MS = 1000;

export const moderationChannel = (name: string): string => `moderation:${name}`;

/** A whole table of rules, which each node keeps ready for use. It outlasts the database until a change is announced. */
export function followRules<Row, Ready>(
  name: string,
  load: (sql: Sql, now: number) => Promise<Row[]>,
  prepare: (rows: Row[], earlier?: Ready) => Ready,
) {
  const view = defineView({
    name: `moderation-${name}`,
    channel: moderationChannel,
    load: (sql, requests, now) => load(sql, now).then((rows) => requests.map(() => rows)),
  });
  const knownOn = perNode(() => ({ etag: '', ready: prepare([]) }));

  function adopt(node: NodeServices, page: Page<Row[]>): Ready {
    const known = knownOn(node);
    if (page.etag !== known.etag) Object.assign(known, { etag: page.etag, ready: prepare(page.value, known.ready) });
    return known.ready;
  }

  const get = (node: NodeServices): Awaitable<Ready> =>
    andThen(node.views.get(view, name), (page) => adopt(node, page));

  return {
    get,
    /** Polls, so that what is last known is recent on an idle node too. */
    async start(node: NodeServices): Promise<() => void> {
      adopt(node, await node.views.get(view, name));
      const timer = setInterval(() => void Promise.allSettled([get(node)]), POLL_EVERY_MS).unref();
      return () => clearInterval(timer);
    },
  };
}
