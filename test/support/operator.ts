// Uses the admin API and the commands over it, on the workshop.
import { expect } from 'vitest';
import { eventually, fixture, type Hubbub, tokenFor, useHubbub } from './hubbub.ts';
import { runCommand, SECRET } from './node.ts';
import { workshopOf, workshopOptions } from './workshop.ts';

export const adminToken = tokenFor('operator', { roles: ['admin'] });

export function operatorOf(hubbub: Hubbub) {
  /** A GET, or with a body a POST. Gives the response. */
  const call = (path, body?, node = hubbub.second) =>
    node.request(body ? 'POST' : 'GET', `/v1/admin/${path}`, { token: adminToken, body });
  async function admin(path, body?, node?) {
    const response = await call(path, body, node);
    expect(response.status, JSON.stringify(response.body)).toBe(200);
    return response.body;
  }
  const command = (...args) => runCommand(args, { HUBBUB_URL: hubbub.first.url, HUBBUB_SECRET: SECRET });
  const projectionBecomes = (name, expected) =>
    eventually(async () => expect(await admin(`projections/${name}`)).toMatchObject(expected), 50_000);

  return {
    ...workshopOf(hubbub),
    ...{ call, admin, command, projectionBecomes },
    async commandJson(...args) {
      const { code, stdout, stderr } = await command(...args, '--json');
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    /** Every item of a list. */
    async walk(path, limit = 100) {
      const items = [];
      for (let cursor = ''; ; ) {
        const page = await admin(`${path}${path.includes('?') ? '&' : '?'}limit=${limit}${cursor}`);
        items.push(...page.items);
        if (!page.nextCursor) return items;
        cursor = `&cursor=${page.nextCursor}`;
      }
    },
    /** Runs a verification, and gives what it found. */
    async driftOf(name) {
      const { copy } = await admin(`projections/${name}/verify`, {});
      await projectionBecomes(name, { verification: { copy } });
      return (await admin(`projections/${name}`)).verification.drift;
    },
  };
}

export const shadowOptions = (settings = {}, env = {}) => ({
  ...workshopOptions(settings, env),
  config: fixture('shadow.ts'),
});
export const useOperator = (settings = {}, env = {}) => operatorOf(useHubbub(shadowOptions(settings, env)));

/** The samples of a scrape, by their names with labels. */
export async function scrape(node, token = adminToken): Promise<Record<string, number>> {
  const { status, body } = await node.get('/metrics', { token });
  expect(status).toBe(200);
  return Object.fromEntries([...body.matchAll(/^(\w.*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]));
}
