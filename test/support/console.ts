// A node with the shipped features, and a browser on its console.

import { button, expectPresentable, tokenOf, useBrowser } from './browser.ts';
import { fixture, useHubbub } from './hubbub.ts';
import { operatorOf } from './operator.ts';

export const MARKUP = '<img src=x onerror=alert(1)>';
const DESKTOP = { width: 1280, height: 860 };

export const expectLooks = (page, name) => expectPresentable(page, `console-${name}`, DESKTOP);
export const staff = (...roles) => tokenOf('Olive', { roles });
export const link = (place, name) => place.getByRole('link', { name, exact: true });
export const comment = (page, text) => page.locator('.comment').filter({ hasText: text });
export const confirm = (page, verb) => button(page.getByRole('dialog').last(), verb).click();

export function useConsole(settings: () => object = () => ({})) {
  const newPage = useBrowser();
  const hubbub = useHubbub(() => ({ config: fixture('console-app.ts'), env: { CONFIG: JSON.stringify(settings()) } }));
  const write = (method, path, as, body?, claims?) =>
    hubbub.first.settle(method, path, { token: tokenOf(as, claims), body });

  /** A breach of the page's policy becomes an uncaught error, which fails the test. */
  async function open(path, token?, origin = hubbub.first.url) {
    const page = await newPage({ viewport: DESKTOP });
    await page.context().addInitScript(() =>
      addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI }) => {
        if (location.pathname.startsWith('/console')) throw new Error(`${violatedDirective} refused ${blockedURI}`);
      }),
    );
    await page.goto(`${origin}/console${path}${token ? `#token=${token}` : ''}`);
    return page;
  }
  const post = (target, as, text, rest?) => write('POST', `/v1/targets/${target}/comments`, as, { text, ...rest });
  return { ...operatorOf(hubbub), hubbub, newPage, open, write, post };
}
