import { useState } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { account } from '../account.ts';
import { Action, Actions } from '../parts/action.tsx';
import { Form, Submit } from '../parts/form.tsx';
import { counted, number } from '../parts/format.tsx';
import { useHoldOnShift } from '../parts/hold.ts';
import { Card } from '../parts/layout.tsx';
import { Loaded, useLoad } from '../parts/loading.tsx';

const SHOWN_WORDS = 200;
const LISTS = [
  { list: 'block', title: 'Block', meaning: 'A comment with one of these is refused.' },
  { list: 'review', title: 'Review', meaning: 'A comment with one of these waits in the queue.' },
  { list: 'allow', title: 'Allow', meaning: 'Harmless phrases that contain a listed word.' },
] as const;

type WordListProps = (typeof LISTS)[number] & { words: string[] };

function WordList({ list, title, meaning, words }: WordListProps) {
  const [typed, setTyped] = useState('');
  const found = words.filter((word) => word.toLowerCase().includes(typed.trim().toLowerCase()));
  useHoldOnShift(words);

  async function change(way: 'add' | 'remove', changed: string[]) {
    await account.client.apply('PATCH /v1/moderation/words', { body: { [way]: { [list]: changed } } });
    if (way === 'add') setTyped('');
    return `${way === 'add' ? 'Added' : 'Removed'} ${counted(changed.length, 'word')}.`;
  }
  // A text area, since an input would run the lines of a pasted list together.
  const split = () => typed.split(/[,，、;\t\n]/).flatMap((word) => word.trim() || []);

  return (
    <Card title={title} aside={<span class="badge">{number(words.length)}</span>}>
      <p class="muted small">{meaning}</p>
      <Form onSubmit={() => (split().length > 0 ? change('add', split()) : undefined)}>
        <textarea
          class="grow"
          rows={1}
          aria-label={`Find or add words to ${list}`}
          placeholder="Find or add words"
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
        />
        <Submit>Add</Submit>
      </Form>
      <Actions>
        <ul class="row words">
          {found.slice(0, SHOWN_WORDS).map((word) => (
            <li key={word}>
              <bdi>{word}</bdi>
              <Action look="quiet" label={`Remove ${word}`} run={() => change('remove', [word])}>
                <Icon name="close" />
              </Action>
            </li>
          ))}
        </ul>
      </Actions>
      {found.length > SHOWN_WORDS && (
        <p class="muted small">{number(found.length - SHOWN_WORDS)} more. Type to find one.</p>
      )}
    </Card>
  );
}

export function Words() {
  const lists = useLoad(() => account.client.call('GET /v1/moderation/words'));
  return (
    <>
      <p class="lead">
        The config's lists, with what moderators have added and removed. Separate words with commas. A change applies to
        later comments.
      </p>
      <Loaded from={lists}>
        {(words) => (
          <div class="stack">
            {LISTS.map((each) => (
              <WordList key={each.list} {...each} words={words[each.list] ?? []} />
            ))}
          </div>
        )}
      </Loaded>
    </>
  );
}
