// The search box, and what it found.
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Avatar } from '../../shared/avatar.tsx';
import { Icon } from '../../shared/icon.tsx';
import { Failure } from '../pieces.tsx';
import { Byline, Content } from './comment.tsx';
import { useView } from './view.ts';

const MAX_QUERY_CHARACTERS = 200;

export function SearchBox() {
  const { board, texts, focus } = useView();
  const { search } = board;
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  function submit(event: Event) {
    event.preventDefault();
    void search.start(box.current?.value ?? '');
  }
  function onKeyDown({ key, isComposing }: KeyboardEvent) {
    if (key !== 'Escape' || isComposing) return;
    focus();
    search.toggle();
  }
  return (
    <search>
      <form class="field search" onSubmit={submit}>
        <Icon name="search" />
        <input
          ref={box}
          type="search"
          aria-label={texts.searchComments}
          placeholder={texts.searchComments}
          maxLength={MAX_QUERY_CHARACTERS}
          onInput={({ currentTarget }) => currentTarget.value === '' && void search.start('')}
          onKeyDown={onKeyDown}
        />
        <button type="submit" class="primary">
          {texts.search}
        </button>
      </form>
    </search>
  );
}

export function Results() {
  const { board, texts, follow } = useView();
  const { search } = board;
  const { words, rows, nextCursor, isLoading, error } = search;
  const hasMore = nextCursor !== null;
  const summary = rows.length > 0 ? texts.found(rows.length, hasMore) : texts[hasMore ? 'noneYet' : 'noneFound'](words);
  return (
    <div class="results">
      <p class="hint" role="status">
        {isLoading ? texts.loading : (!error || rows.length > 0) && summary}
      </p>
      <ol>
        {rows.map((row) => (
          <li key={row.id}>
            <article class="comment">
              <Avatar person={row.author} />
              <div class="content">
                <Byline row={row} />
                <Content row={row} />
                <button type="button" class="quiet expand" onClick={() => follow(row.id)}>
                  {texts.showInThread}
                </button>
              </div>
            </article>
          </li>
        ))}
      </ol>
      <Failure error={error} texts={texts} onRetry={() => search.load()} />
      {hasMore && !error && (
        <button type="button" class="more" onClick={() => isLoading || void search.load()}>
          {isLoading ? texts.loading : texts.searchOlder}
        </button>
      )}
    </div>
  );
}
