import { pageTarget } from '../../client/index.ts';
import { timeFormats } from '../../shared/time.tsx';
import { defineWidget } from '../element.ts';
import { inLanguage } from '../texts.ts';
import { Board } from './board.ts';
import css from './comments.css';
import { Comments } from './comments.tsx';
import { SORTS } from './reads.ts';
import { chinese, english } from './texts.ts';
import type { Layout, Row } from './threads.ts';
import { ViewContext } from './view.ts';

const AGES_REDRAWN_MS = 60_000;

const elementOf = (root: ShadowRoot, { key }: Row) =>
  root.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);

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

defineWidget('hubbub-comments', ['target', 'sort'], css, ({ element, root, visitor, language, signal }) => {
  const texts = inLanguage(language, english, chinese);
  const target = element.getAttribute('target') ?? pageTarget(location.href);
  const sort = SORTS.find((each) => each === element.getAttribute('sort')) ?? 'hot';
  const board = new Board(visitor, target, sort, layoutOf(root), signal);

  // Once the change that led here has been drawn.
  const focus = (row?: Row, block: ScrollLogicalPosition = 'nearest') =>
    setTimeout(() => {
      const place = (row && elementOf(root, row)) ?? root.querySelector('h2');
      place?.focus({ preventScroll: true });
      place?.scrollIntoView({ block });
    });

  async function followLink() {
    const id = /^#comment-([\w.~-]+)$/.exec(location.hash)?.[1];
    const row = id && board.about ? await board.reveal(id) : undefined;
    if (row) focus(row, 'center');
  }

  void board.reload().then(followLink);
  addEventListener('hashchange', () => void followLink(), { signal });
  const ageing = setInterval(() => board.changed(), AGES_REDRAWN_MS);
  signal.addEventListener('abort', () => clearInterval(ageing));
  return (
    <ViewContext.Provider value={{ board, texts, formats: timeFormats(texts.locale, texts.justNow), focus }}>
      <Comments />
    </ViewContext.Provider>
  );
});
