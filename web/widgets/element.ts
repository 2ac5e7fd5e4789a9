// What turns a widget into a tag.
import { type ComponentChild, render } from 'preact';
import type { TokenSource } from '../client/index.ts';
import theme from '../shared/theme.css';
import host from './host.css';
import { tokenFrom } from './site-token.ts';
import { Visitor } from './visitor.ts';

/** Known only while the script first runs. */
const SCRIPT_URL = (document.currentScript as HTMLScriptElement | null)?.src;
const SCRIPT_SERVER = SCRIPT_URL ? new URL('..', SCRIPT_URL).href : '/';

export interface Mount {
  element: HTMLElement;
  root: ShadowRoot;
  /** The properties as the page has set them now. */
  given: object;
  visitor: Visitor;
  /** A language tag, such as `zh-CN`. */
  language: string;
  /** Aborts when the widget is taken down. */
  signal: AbortSignal;
}

interface Definition {
  tag: string;
  /** Changing one of these starts the widget again. */
  attributes: string[];
  /** Setting one of these only draws it again. */
  properties?: string[];
  css: string;
}

export function defineWidget(
  { tag, attributes, properties = [], css }: Definition,
  start: (mount: Mount) => ComponentChild,
) {
  if (customElements.get(tag)) return;
  // Not a style element, which a strict Content-Security-Policy would refuse.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(theme + host + css);

  class Widget extends HTMLElement {
    static observedAttributes = ['server', 'token', 'token-url', 'sign-in-url', 'lang', ...attributes];
    readonly #root = this.attachShadow({ mode: 'open' });
    readonly #given: Record<string, unknown> = {};
    #visitor: Visitor | undefined;
    #running: AbortController | undefined;
    #isDue = false;

    static {
      for (const name of ['token', ...properties]) {
        Object.defineProperty(Widget.prototype, name, {
          get(this: Widget) {
            return this.#given[name];
          },
          set(this: Widget, value: unknown) {
            this.#given[name] = value;
            if (name === 'token') this.#useToken();
            else this.#visitor?.changed();
          },
        });
      }
    }

    constructor() {
      super();
      this.#root.adoptedStyleSheets = [sheet];
      // The page may have set one before this script ran, which hides the accessor.
      for (const name of ['token', ...properties]) {
        this.#given[name] = Object.getOwnPropertyDescriptor(this, name)?.value;
        Reflect.deleteProperty(this, name);
      }
    }

    connectedCallback(): void {
      this.#restartSoon();
    }

    disconnectedCallback(): void {
      this.#restartSoon();
    }

    attributeChangedCallback(name: string, before: string | null, after: string | null): void {
      if (before === after) return;
      if (name === 'token') this.#useToken();
      else this.#restartSoon();
    }

    get #token(): TokenSource {
      const url = this.getAttribute('token-url');
      return (this.#given.token as TokenSource) ?? this.getAttribute('token') ?? (url && tokenFrom(url));
    }

    #useToken(): void {
      if (!this.#isDue) void this.#visitor?.useToken(this.#token);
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
      const visitor = new Visitor({
        tag,
        server: new URL(this.getAttribute('server') ?? SCRIPT_SERVER, location.href).href,
        token: this.#token,
        signInUrl: this.getAttribute('sign-in-url'),
        signal,
        onReplaced: () => this.#restartSoon(),
      });
      this.#visitor = visitor;
      const language = this.closest('[lang]')?.getAttribute('lang') || navigator.language;
      render(start({ element: this, root: this.#root, given: this.#given, visitor, language, signal }), this.#root);
    }
  }
  customElements.define(tag, Widget);
}
