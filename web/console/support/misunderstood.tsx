import { UserText } from '../../shared/user-text.tsx';
import { account } from '../account.ts';
import { Action, Actions } from '../parts/action.tsx';
import { download } from '../parts/download.ts';
import { Field, Filters } from '../parts/form.tsx';
import { Ago, number } from '../parts/format.tsx';
import { Card, Empty, Table } from '../parts/layout.tsx';
import { Loaded, usePages } from '../parts/loading.tsx';
import type { Query } from '../place.ts';

const SPANS = { 1: 'day', 7: 'week', 30: '30 days', 365: 'year' };
/** Each load groups every message of the span. */
const RELOAD_MS = 15_000;

export function Misunderstood({ query: { days = '30' } }: { query: Query }) {
  const load = (page: object) =>
    account.client.call('GET /v1/support/misunderstood', { query: { days: Number(days), ...page } });
  const messages = usePages(load, days, { everyMs: RELOAD_MS });
  const save = (
    <Actions>
      <Action run={() => download(`/v1/support/misunderstood.csv?days=${Number(days)}`, 'misunderstood.csv')}>
        Download CSV
      </Action>
    </Actions>
  );
  return (
    <>
      <p class="lead">
        What customers wrote when the bot was not sure. Teach it the frequent ones, as phrases of an intent or as
        answers in its knowledge base.
      </p>
      <Filters verb="Show">
        <Field label="In the last" name="days" query={{ days }} choices={SPANS} />
      </Filters>
      <Loaded
        from={messages}
        empty={<Empty title="The bot understood everything">Or nobody wrote in that time.</Empty>}
      >
        {(rows) => (
          <Card title="Most frequent first" aside={save}>
            <Table
              label="Messages that were not understood"
              rows={rows}
              columns={{
                Times: ({ count }) => number(count),
                Message: ({ text }) => <UserText text={text} />,
                Latest: ({ lastAt }) => <Ago at={lastAt} />,
              }}
            />
          </Card>
        )}
      </Loaded>
    </>
  );
}
