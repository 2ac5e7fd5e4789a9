// A site with the comments widget, whose every page reaches Hubbub through a proxy of its own.
import { expect } from 'vitest';
import { button, tokenOf, useSite } from './browser.ts';
import { eventually, unique } from './hubbub.ts';
import { lossyProxyForTest } from './lossy-proxy.ts';

export const POSTS = /^POST .*\/comments$/;
export const moderator = tokenOf('Mo', { roles: ['moderator'] });
export const row = (page, text) => page.getByRole('article').filter({ hasText: text });
export const texts = (page) => page.locator('article .text');
export const box = (page) => page.getByRole('textbox').first();

export async function send(page, text) {
  await box(page).fill(text);
  await page.locator('.writing [type=submit]').click();
}

export async function choose(place, item) {
  await button(place, 'More actions').click();
  await button(place, item).click();
}

export function useCommentsSite() {
  const data = { type: 'object', properties: { atSeconds: { type: 'number' } } };
  const site = useSite((origin) => ({
    config: {
      origins: [origin],
      limits: false,
      guests: true,
      channelHistory: 8,
      comments: { maxCharacters: 300, attachments: { hosts: [origin] }, data },
      moderation: { block: ['rat'], review: ['casino'] },
    },
  }));
  const { hubbub, visit } = site;
  const write = (method, path, as, body?) => hubbub.first.settle(method, path, { token: tokenOf(as), body });
  const decide = (how, id) => hubbub.first.settle('POST', `/v1/moderation/comments/${id}/${how}`, { token: moderator });

  function topic(target = unique()) {
    const path = `/v1/targets/${encodeURIComponent(target)}/comments`;
    const tag = (attributes = '') =>
      `<hubbub-comments target="${target}" token-url="/token" sign-in-url="/in" ${attributes}></hubbub-comments>`;
    const until = (count, path, token) =>
      eventually(async () => {
        const { items } = (await hubbub.first.get(path, { token })).body;
        expect(items).toHaveLength(count);
        return items;
      });
    return {
      target,
      tag,
      listed: async () => (await hubbub.first.get(`${path}?sort=old&limit=100`)).body.items,
      /** Newest first and with those that are held, once there are this many. */
      all: (count) => until(count, `/v1/moderation/comments?target=${target}`, moderator),
      own: (as, count) => until(count, `/v1/me/comments?target=${target}`, tokenOf(as)),
      post: async (as, text, parentId?) => (await write('POST', path, as, { text, parentId })).id,
      untilListed: (count) =>
        eventually(async () =>
          expect((await hubbub.first.get(path.replace('/comments', ''))).body.commentCount).toBe(count),
        ),
      /** The page's `network` is its proxy. */
      async open(options = {}, attributes = '') {
        const network = await lossyProxyForTest(hubbub.first.url);
        const page = await visit(tag(attributes), { server: network.url, ...options });
        await page.locator('.list').waitFor();
        return Object.assign(page, { network });
      },
    };
  }
  return { ...site, write, decide, topic };
}
