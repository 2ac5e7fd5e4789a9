// A real Chromium, and a site on another origin that embeds the widgets.
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { parse } from 'node:querystring';
import { buffer } from 'node:stream/consumers';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { eventually, tokenFor, useHubbub } from './hubbub.ts';

const NARROW = { width: 360, height: 720 };
const WIDE = { width: 900, height: 800 };

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const places = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const found = process.env.CHROMIUM ?? places.find(existsSync);
  if (!found) throw new Error('The browser tests need Chromium. Put it on PATH, or set CHROMIUM to its path.');
  return found;
}

/** One browser for a file. Each page is another visitor, and an uncaught error in any of their tabs fails the test. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser?.close());
  return async function newPage(options = {}) {
    const context = await browser.newContext({ viewport: WIDE, reducedMotion: 'reduce', ...options });
    const page = await context.newPage();
    const errors = [];
    context.setDefaultTimeout(20_000);
    context.on('weberror', (uncaught) => errors.push(uncaught.error()));
    onTestFinished(async () => {
      await context.close();
      expect(errors).toEqual([]);
    });
    return page;
  };
}

const pageOf = ({ server, widget, lang = 'en' }) => `<!doctype html>
<html lang="${lang}"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>A site</title>
<link rel="stylesheet" href="/site.css"><main><h1>A note on tea</h1>${widget}</main>
<script async src="${server}/widgets/${/hubbub-(\w+)/.exec(widget)[1]}.js"></script>`;

const SITE_CSS = `:root { color-scheme: light dark; background: light-dark(#fff, #14161b); font-family: Inter, system-ui, sans-serif }
main { max-width: 680px; margin: auto; padding: 0 8px }`;

/** A breach of the page's policy becomes an uncaught error, which fails the test. */
function throwOnBreach() {
  addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI }) => {
    throw new Error(`${violatedDirective} refused ${blockedURI}`);
  });
}

/** Hubbub, and a site under a strict content security policy whose origin is in Hubbub's `origins`. */
export function useSite(options: (origin: string) => object) {
  const newPage = useBrowser();
  let origin: string;
  const pages = [];
  const pictures = [];
  const site = createServer((request, response) => {
    const { token, page } = parse(request.headers.cookie ?? '', '; ');
    const [, path, number] = request.url.split('/');
    const send = (type, body) => void response.writeHead(200, { 'content-type': type }).end(body);
    if (path === 'token') return void response.writeHead(token === 'broken' ? 500 : token ? 200 : 401).end(token);
    if (path === 'site.css') return send('text/css', SITE_CSS);
    if (path === 'upload')
      return void buffer(request).then((file) => send('text/plain', `/pictures/${pictures.push(file) - 1}`));
    if (path === 'pictures') return send('image/png', pictures[number]);
    const { server } = pages[page];
    const policy = [
      "default-src 'none'",
      "style-src 'self'",
      "img-src 'self'",
      `script-src ${server}`,
      `connect-src 'self' ${server} ${server.replace('http', 'ws')}`,
      "require-trusted-types-for 'script'",
    ];
    response.setHeader('content-security-policy', policy.join('; '));
    send('text/html', pageOf(pages[page]));
  });
  const hubbub = useHubbub(async () => {
    await once(site.listen(0, '127.0.0.1'), 'listening');
    origin = `http://127.0.0.1:${site.address().port}`;
    return options(origin);
  });
  afterAll(() => site.close().closeAllConnections());

  /** `as` is the user whom the site has signed in. `token` is what its endpoint gives, or 'broken' for a 500. */
  async function visit(
    widget,
    { as, token = as && tokenOf(as), path = '/', lang, server = hubbub.first.url, host = '127.0.0.1', ...context } = {},
  ) {
    const page = await newPage(context);
    const url = origin.replace('127.0.0.1', host);
    const number = pages.push({ server: new URL(server).origin, widget, lang }) - 1;
    await page.context().addCookies([{ name: 'page', value: String(number), url }]);
    if (token) await setSiteToken(page, token, url);
    await page.context().addInitScript(throwOnBreach);
    await page.goto(url + path);
    return page;
  }

  /** Without a token, it signs the visitor out. */
  const setSiteToken = (page, value?, url = origin) =>
    value ? page.context().addCookies([{ name: 'token', value, url }]) : page.context().clearCookies({ name: 'token' });

  return { hubbub, visit, newPage, setSiteToken, origin: () => origin };
}

/** The same page in another tab of the same browser. */
export async function secondTab(page) {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  return tab;
}

/** As if the visitor came back from another tab. */
export const returnTo = (page) => page.evaluate(() => dispatchEvent(new Event('focus')));

export const button = (place, name) => place.getByRole('button', { name, exact: true });

/** For a user whose name is the id up to its dash. */
export const tokenOf = (user: string, claims = {}) => tokenFor(user, { name: user.split('-')[0], ...claims });

export const expectTexts = (locator, texts) =>
  eventually(async () => expect(await locator.allTextContents()).toEqual(texts));

/** No axe violation and no sideways scrolling, light and wide, then dark and narrow. SCREENSHOTS=folder keeps all four. */
export async function expectPresentable(page, name: string, wide = WIDE) {
  const folder = process.env.SCREENSHOTS;
  const looks = [
    ['light', wide],
    ['dark', NARROW],
    ...(folder
      ? [
          ['dark', wide],
          ['light', NARROW],
        ]
      : []),
  ];
  await page.evaluate(axe.source);
  await page.mouse.move(0, 0);
  for (const [colorScheme, size] of looks) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    const found = await page.evaluate(async () => {
      await Promise.all(
        document
          .querySelector('main > :last-child')
          ?.shadowRoot?.getAnimations()
          .map(({ finished }) => finished) ?? [],
      );
      const { violations } = await window.axe.run({ resultTypes: ['violations'], preload: false });
      return {
        violations: violations.flatMap(({ id, nodes }) =>
          nodes.map(({ html, failureSummary }) => [id, html, failureSummary]),
        ),
        overflowPx: document.documentElement.scrollWidth - document.documentElement.clientWidth,
      };
    });
    if (folder) {
      mkdirSync(folder, { recursive: true });
      await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${size.width}.png`), fullPage: true });
    }
    expect(found, `${name}, ${colorScheme}, ${size.width} px`).toEqual({ violations: [], overflowPx: 0 });
  }
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize(wide);
}
