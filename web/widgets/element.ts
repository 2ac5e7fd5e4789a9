// What turns a widget into a tag.
import { type ComponentChild, render } from 'preact';
import type { TokenSource } from '../client/index.ts';
import theme from '../shared/theme.css';
import host from './host.css';
import { Visitor } from './visitor.ts';

/** Known only while the script first runs. */
const SCRIPT_URL = (document.currentScript as HTMLScriptElement | null)?.src;
const SCRIPT_SERVER = SCRIPT_URL ? new URL('..', SCRIPT_URL).href : '/';

export interface Mount {
  element: HTMLElement;
  root: ShadowRoot;
  visitor: Visitor;
  /** A language tag, such as `zh-CN`. */
  language: string;
  /** Aborts when the widget is taken down. */
  signal: AbortSignal;
}

async function fetchToken(url: string): Promise<string | undefined> {
  const response = await fetch(url, { credentials: 'include', cache: 'no-store' });
  if ([204, 401, 403].includes(response.status)) return undefined;
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  const text = (await response.text()).trim();
  return text.startsWith('{') ? JSON.parse(text).token : text;
}

export function defineWidget(tag: string, attributes: string[], css: string, start: (mount: Mount) => ComponentChild) {
  if (customElements.get(tag)) return;
  // Not a style element, which a strict Content-Security-Policy would refuse.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(theme + host + css);

  class Widget extends HTMLElement {
    static observedAttributes = ['server', 'token', 'token-url', 'sign-in-url', 'lang', ...attributes];
    readonly #root = this.attachShadow({ mode: 'open' });
    #token: TokenSource;
    #running: AbortController | undefined;
    #isDue = false;

    constructor() {
      super();
      this.#root.adoptedStyleSheets = [sheet];
      // The page may have set it before this script ran, which hides the accessor.
      this.#token = Object.getOwnPropertyDescriptor(this, 'token')?.value;
      Reflect.deleteProperty(this, 'token');
    }

    get token(): TokenSource {
      return this.#token;
    }

    set token(token: TokenSource) {
      this.#token = token;
      this.#restartSoon();
    }

    connectedCallback(): void {
      this.#restartSoon();
    }

    disconnectedCallback(): void {
      this.#restartSoon();
    }

    attributeChangedCallback(_: string, before: string | null, after: string | null): void {
      if (before !== after) this.#restartSoon();
    }

    #restartSoon(): void {
      if (!this.#isDue) queueMicrotask(() => this.#restart());
      this.#isDue = true;
    }

    #restart(): void {
      this.#isDue = false;
      this.#running?.abort();
      render(null, this.#root);
      if (!this.isConnected) return;
      this.#running = new AbortController();
      const { signal } = this.#running;
      const tokenUrl = this.getAttribute('token-url');
      const visitor = new Visitor({
        tag,
        server: new URL(this.getAttribute('server') ?? SCRIPT_SERVER, location.href).href,
        token: this.#token ?? this.getAttribute('token') ?? (tokenUrl && (() => fetchToken(tokenUrl))),
        signInUrl: this.getAttribute('sign-in-url'),
      });
      signal.addEventListener('abort', () => visitor.client.close());
      const language = this.closest('[lang]')?.getAttribute('lang') || navigator.language;
      render(start({ element: this, root: this.#root, visitor, language, signal }), this.#root);
    }
  }
  customElements.define(tag, Widget);
}
