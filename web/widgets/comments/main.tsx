import { pageTarget } from '../../client/index.ts';
import { timeFormats } from '../../shared/time.tsx';
import { defineWidget } from '../element.ts';
import { inLanguage } from '../texts.ts';
import { Board } from './board.ts';
import commentsCss from './comments.css';
import { Comments } from './comments.tsx';
import picturesCss from './pictures.css';
import { SORTS } from './reads.ts';
import searchCss from './search.css';
import { SITE_PROPERTIES } from './site.ts';
import { chinese, english } from './texts.ts';
import type { Layout, Row } from './threads.ts';
import { ViewContext } from './view.ts';

const AGES_REDRAWN_MS = 60_000;

const elementOf = (root: ShadowRoot, { id }: Row) => root.querySelector<HTMLElement>(`[data-id="${CSS.escape(id)}"]`);

const layoutOf = (root: ShadowRoot): Layout => ({
  heightOf(row) {
    const box = elementOf(root, row)?.getBoundingClientRect();
    return box && box.top < innerHeight ? box.height : undefined;
  },
  endsBelowScreen(thread) {
    const last = elementOf(root, thread.root)?.parentElement?.getBoundingClientRect();
    return !last || last.bottom >= innerHeight;
  },
});

const css = commentsCss + picturesCss + searchCss;
const definition = { tag: 'hubbub-comments', attributes: ['target', 'sort'], properties: SITE_PROPERTIES, css };

defineWidget(definition, ({ element, root, given, visitor, language, signal }) => {
  const texts = inLanguage(language, english, chinese);
  const target = element.getAttribute('target') ?? pageTarget(location.href);
  const sort = SORTS.find((each) => each === element.getAttribute('sort')) ?? 'hot';
  const board = new Board(visitor, target, sort, layoutOf(root), given);

  // Once the change that led here has been drawn.
  const goTo = (find: () => HTMLElement | null, block: ScrollLogicalPosition) =>
    setTimeout(() => {
      find()?.focus({ preventScroll: true });
      find()?.scrollIntoView({ block });
    });
  const focus = (row?: Row) => goTo(() => (row && elementOf(root, row)) ?? root.querySelector('h2'), 'nearest');

  function follow(id: string) {
    if (board.search.isOpen) board.search.toggle();
    void board
      .reveal(id, () => follow(id))
      .then((row) => goTo(() => (row ? elementOf(root, row) : root.querySelector('[data-at="link"]')), 'center'));
  }
  function followLink() {
    const id = /^#comment-([\w.~-]+)$/.exec(location.hash)?.[1];
    if (id && board.about) follow(id);
  }

  board.onReady = followLink;
  void board.reload();
  addEventListener('hashchange', followLink, { signal });
  const ageing = setInterval(() => board.changed(), AGES_REDRAWN_MS);
  signal.addEventListener('abort', () => clearInterval(ageing));
  return (
    <ViewContext.Provider value={{ board, texts, formats: timeFormats(texts.locale, texts.justNow), focus, follow }}>
      <Comments />
    </ViewContext.Provider>
  );
});
