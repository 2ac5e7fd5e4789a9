// The comment routes as a client uses them.
import { expect } from 'vitest';
import { eventually, type Hubbub, tokenFor } from './hubbub.ts';

export const service = tokenFor('backend', { roles: ['service'] });
export const moderator = tokenFor('mod', { roles: ['moderator'] });
export const targetPath = (target: string) => `/v1/targets/${encodeURIComponent(target)}`;
export const idsOf = (items) => items.map(({ id }) => id);

/** Writes go through one node and reads through the other. */
export function commentsApi(hubbub: Pick<Hubbub, 'first' | 'second'>) {
  const read = async (path: string, options?: object) => {
    const { status, body } = await hubbub.second.get(path, options);
    expect(status, JSON.stringify(body)).toBe(200);
    return body;
  };
  const apply = async (method: string, path: string, options: object) => {
    const outcome = await hubbub.first.settle(method, path, options);
    expect(outcome.status, JSON.stringify(outcome)).toBe('applied');
    return outcome;
  };
  const post = async (target: string, text = 'hello', { as = 'ann', ...rest } = {}): Promise<string> =>
    (await apply('POST', `${targetPath(target)}/comments`, { as, body: { text, ...rest } })).id;
  const list = (target: string, query = '', options?: object) =>
    read(`${targetPath(target)}/comments?${query}`, options);

  return {
    read,
    apply,
    post,
    list,
    async postAt(target: string, time: number, as = 'ann'): Promise<string> {
      const body = { text: 'from the past', createdAt: new Date(time).toISOString() };
      const headers = { 'hubbub-user': as };
      return (await apply('POST', `${targetPath(target)}/comments`, { token: service, headers, body })).id;
    },
    async postMany(target: string, count: number) {
      const ids = [];
      while (ids.length < count) ids.push(await post(target, `number ${ids.length}`));
      return ids;
    },
    like: (id: string, as: string) => apply('PUT', `/v1/comments/${id}/like`, { as }),
    unlike: (id: string, as: string) => apply('DELETE', `/v1/comments/${id}/like`, { as }),
    remove: (id: string, as = 'ann') => apply('DELETE', `/v1/comments/${id}`, { as }),
    setTarget: (target: string, body: object) => apply('PUT', targetPath(target), { token: service, body }),
    async erase(userId: string) {
      const { body } = await hubbub.first.request('POST', `/v1/admin/users/${userId}/erase`, { token: service });
      await eventually(
        async () => expect((await read(`/v1/admin/erasures/${body.id}`, { token: service })).step).toBe('finished'),
        50_000,
      );
    },
    statusOf: async (path: string, options?: object) => (await hubbub.second.get(path, options)).status,
    /** Waits until the target's count is this. */
    counted: (target: string, count: number) =>
      eventually(async () => expect((await read(targetPath(target))).commentCount).toBe(count)),
    /** Every item from the cursor on. The path must have a query. */
    async walk(path: string, cursor?: string, options?: object) {
      const items = [];
      for (let next = cursor; next !== null; ) {
        const page = await read(next ? `${path}&cursor=${next}` : path, options);
        items.push(...page.items);
        next = page.nextCursor;
      }
      return items;
    },
  };
}
