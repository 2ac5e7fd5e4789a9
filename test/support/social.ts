// Shorthand for tests of the social features. Writes go to one node and reads to the other.
import { expect } from 'vitest';
import { eventually, type HubbubOptions, tokenFor, unique, useHubbub } from './hubbub.ts';

export const service = { token: tokenFor('backend', { roles: ['service'] }) };
export const admin = { token: tokenFor('operator', { roles: ['admin'] }) };
export const names = (count: number, prefix = 'user') => Array.from({ length: count }, () => unique(prefix));
export const idsOf = (items) => items.map(({ id }) => id);

export function useSocial(options: HubbubOptions = { config: { limits: false } }) {
  const hubbub = useHubbub(options);
  const who = (user) => (typeof user === 'string' ? { as: user } : user);

  async function write(user, method: string, path: string, body?: object) {
    const outcome = await hubbub.first.settle(method, path, { ...who(user), body });
    expect(outcome).toMatchObject({ status: 'applied' });
    return outcome;
  }

  async function read(path: string, user?) {
    const { status, body } = await hubbub.second.get(path, who(user));
    expect(status, JSON.stringify(body)).toBe(200);
    return body;
  }

  /** Every item of a list, a few to a page. */
  async function walk(path: string, user?, limit = 3) {
    const items = [];
    const start = `${path}${path.includes('?') ? '&' : '?'}limit=${limit}`;
    for (let next = start; next; ) {
      const page = await read(next, user);
      items.push(...page.items);
      next = page.nextCursor && `${start}&cursor=${page.nextCursor}`;
    }
    return items;
  }

  return {
    hubbub,
    write,
    read,
    walk,
    expectIds: (path: string, ids: string[], user?) =>
      eventually(async () => expect(idsOf(await walk(path, user))).toEqual(ids)),
    expectBody: (path: string, body: object, user?) =>
      eventually(async () => expect(await read(path, user)).toMatchObject(body)),
    expectStatus: (status: number, method: string, path: string, user?) =>
      eventually(async () => expect((await hubbub.second.request(method, path, who(user))).status).toBe(status)),
    comment: async (user, target: string, text: string, parentId?: string): Promise<string> =>
      (await write(user, 'POST', `/v1/targets/${target}/comments`, { text, parentId })).id,
    /** Returns once the node that takes the writes knows the change. It shows a new owner by showing a new state. */
    async setTarget(target: string, { ownerId, state = 'open' }: { ownerId?: string; state?: string }) {
      const path = `/v1/targets/${target}`;
      for (const rules of [...(ownerId ? [{ ownerId, state: 'restricted' }] : []), { state }]) {
        await write(service, 'PUT', path, rules);
        const status = { restricted: 401, deleted: 404 }[rules.state] ?? 200;
        await eventually(async () => expect((await hubbub.first.get(path)).status).toBe(status));
      }
    },
  };
}
