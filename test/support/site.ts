// All that ships with Hubbub, on the test kit, holding things that only some may see.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { startHubbub } from 'hubbub/testing';
import { afterAll, beforeAll, expect } from 'vitest';

export const SITE_CONFIG = { limits: false, guests: true, partitions: 2, moderation: { review: ['iffy'] } };
export const TEXTS = {
  open: 'for all',
  held: 'iffy SECRET-HELD',
  restricted: 'SECRET-RESTRICTED',
  deleted: 'SECRET-DELETED',
  spare: 'to be judged',
};
export const CHAT_TEXT = 'SECRET-CHAT';

const holderOf = (role) => ({ id: role, roles: [role] });
/** `owner` owns the targets. `author` wrote the comments and the chat, and has a token for the restricted target. */
export const CALLERS = {
  nobody: undefined,
  stranger: 'stranger',
  guest: { id: 'guest:gus', claims: { hubbubGuest: true } },
  agent: holderOf('agent'),
  owner: 'owner',
  moderator: holderOf('moderator'),
  service: holderOf('service'),
  admin: holderOf('admin'),
  author: { id: 'author', claims: { targets: ['restricted'] } },
};

async function fill(site) {
  const { write } = site;
  const { author, service, admin } = CALLERS;
  for (const [name, text] of Object.entries(TEXTS)) {
    await write(service, 'PUT', `/v1/targets/${name}`, { ownerId: 'owner' });
    site.comments[name] = (
      await write(author, 'POST', `/v1/targets/${name}/comments`, { text: `${text} @stranger` })
    ).id;
  }
  for (const state of ['restricted', 'deleted']) await write(service, 'PUT', `/v1/targets/${state}`, { state });
  const { id: session, eventId } = await write(author, 'POST', '/v1/sessions', { context: { note: CHAT_TEXT } });
  await write(author, 'POST', `/v1/sessions/${session}/handoff`);
  await write(author, 'POST', `/v1/sessions/${session}/messages`, { text: CHAT_TEXT });
  const removal = await write(admin, 'POST', '/v1/moderation/removals', { authorId: 'troll' });
  await site.hubbub.sql(
    `insert into hubbub.erasures (id, step, requested_at, finished_at) values ('e', 'finished', 1, 1)`,
  );
  await site.hubbub.sql(
    `insert into hubbub.dead_letters (partition, failed_at, code, error, raw) values (0, 0, 'undecodable', 'planted', '')`,
  );
  Object.assign(site, { session, eventId, removalId: removal.id });
}

export function useSite() {
  const site = {
    /** As Fastify has them, so also those that the OpenAPI document leaves out. */
    routes: [],
    comments: {},
    async write(as, method, path, body?) {
      const response = await site.hubbub.request(method, path, { as, body });
      expect(response.outcome?.status, `${method} ${path}: ${JSON.stringify(response.body)}`).toBe('applied');
      return response.body;
    },
    /** Fills in a route's parameters, for one of the kinds of comment and target in TEXTS. */
    pathOf(pattern: string, kind = 'open') {
      const ids = { comments: site.comments[kind], users: 'pat', removals: site.removalId, erasures: 'e' };
      const { session, eventId } = site;
      const named = { target: kind, session, eventId, userId: 'troll', name: 'favourites', screen: 'overview' };
      const values = { ...named, type: 'thread', key: site.comments.held, message: 'decide' };
      return pattern
        .replace(/([\w-]+)\/:id/, (_, list) => `${list}/${ids[list] ?? 1}`)
        .replaceAll(/:(\w+)/g, (_, name) => values[name]);
    },
  };
  beforeAll(async () => {
    function watch({ fastify }) {
      site.server = fastify;
      fastify.addHook('onRoute', ({ method, url }) => void (method !== 'HEAD' && site.routes.push(`${method} ${url}`)));
    }
    subscribe('fastify.initialization', watch);
    site.hubbub = await startHubbub(SITE_CONFIG, { effects: 'real', settleTimeoutMs: 120_000 });
    unsubscribe('fastify.initialization', watch);
    await fill(site);
  }, 240_000);
  afterAll(() => site.hubbub.close());
  return site;
}
