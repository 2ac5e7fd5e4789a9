import type { Calls, ItemOf, ResponseOf } from '../../client/index.ts';
import { account } from '../account.ts';
import { Action, Actions } from '../parts/action.tsx';
import { ask } from '../parts/dialog.tsx';
import { Field, Filters } from '../parts/form.tsx';
import { Ago, counted, fullTime } from '../parts/format.tsx';
import { Card, Empty, Facts, Json, Status, Table } from '../parts/layout.tsx';
import { Loaded, useLoad, usePages } from '../parts/loading.tsx';
import { go, linkTo, type Query } from '../place.ts';
import { TraceLink } from './events.tsx';

type Selection = NonNullable<Calls['POST /v1/admin/dead-letters/redrive']['body']>;
type Summary = ItemOf<'GET /v1/admin/dead-letters'>;

async function runSteps(verb: 'redrive' | 'discard', selection: Selection): Promise<string> {
  let [count, keptCount] = [0, 0];
  let cursor: string | undefined;
  do {
    const step = await account.client.call(`POST /v1/admin/dead-letters/${verb}`, { body: { ...selection, cursor } });
    count += step.count;
    keptCount += step.keptCount;
    cursor = step.nextCursor ?? undefined;
  } while (cursor);
  if (selection.ids && count + keptCount === 0) return 'Someone else has dealt with that dead letter.';
  const kept = keptCount > 0 ? ` Left ${keptCount} that cannot be decoded, or that the actor has handled.` : '';
  return `${verb === 'redrive' ? 'Redrove' : 'Discarded'} ${counted(count, 'dead letter')}.${kept}`;
}

const FOR_GOOD = 'This cannot be undone.';

const HANDLED = "The actor's failed handler has run, and may have made up for this call, such as by a refund.";

/** What the code and the error leave unsaid. */
function Meaning({ isHandled, code }: Summary) {
  if (isHandled) return <p class="muted small">{HANDLED} “Redrive all” leaves it alone.</p>;
  if (code !== 'rejected') return null;
  return <p class="muted small">Its handler refused it, and nobody was there to be told. A redrive offers it again.</p>;
}

function Verbs({ letter: { id, isHandled, message }, onDone }: { letter: Summary; onDone?: () => void }) {
  async function run(verb: 'redrive' | 'discard') {
    const text = await runSteps(verb, { ids: [id] });
    onDone?.();
    return text;
  }
  const discard = { title: `Discard dead letter ${id}?`, text: FOR_GOOD, verb: 'Discard', run: () => run('discard') };
  const repeat = {
    title: `Call ${message} again?`,
    text: `${HANDLED} If the call succeeds now, both will have happened.`,
    verb: 'Call again',
    run: () => run('redrive'),
  };
  return (
    <Actions>
      <Action run={() => (isHandled ? ask(repeat) : run('redrive'))}>Redrive</Action>
      <Action look="dangerous" run={() => ask(discard)}>
        Discard
      </Action>
    </Actions>
  );
}

/** They take the letters that were counted on the screen, and none that has come since. */
function BulkVerbs({ filter, total }: { filter: Selection; total: ResponseOf<'GET /v1/admin/dead-letters/count'> }) {
  const { count, handledCount, upTo } = total;
  const handled =
    handledCount > 0 ? ` That leaves out ${counted(handledCount, 'effect')} whose failure the actor has handled.` : '';
  const question = (verb: 'Redrive' | 'Discard', takenCount: number, text: string) =>
    ask({
      title: `${verb} ${counted(takenCount, 'dead letter')}?`,
      text: `${text} Any that arrive meanwhile are left alone.`,
      verb,
      run: () => runSteps(verb === 'Redrive' ? 'redrive' : 'discard', { ...filter, upTo, expectedCount: count }),
    });
  return (
    <Actions>
      {count > handledCount && (
        <Action run={() => question('Redrive', count - handledCount, `They run again, in their order.${handled}`)}>
          Redrive all
        </Action>
      )}
      <Action look="dangerous" run={() => question('Discard', count, FOR_GOOD)}>
        Discard all
      </Action>
    </Actions>
  );
}

const actorLink = ({ actor, key }: Summary) =>
  actor && (
    <a href={linkTo('actors', { type: actor, key })}>
      {actor}/{key}
    </a>
  );

function Letter({ id }: { id: string }) {
  const loading = useLoad(() => account.client.call('GET /v1/admin/dead-letters/:id', { params: { id } }), id);
  return (
    <Loaded from={loading}>
      {({ delivery, ...letter }) => (
        <Card title={`Dead letter ${id}`} aside={<Verbs letter={letter} onDone={() => go(linkTo('dead-letters'))} />}>
          <Facts
            of={{
              Code: <Status is="failed">{letter.code}</Status>,
              Failed: fullTime(letter.failedAt),
              Actor: actorLink(letter),
              Message: letter.message,
              Caller: delivery?.callerId,
              Partition: letter.partition,
              Event: delivery?.kind === 'event' && <a href={linkTo('events', { id: delivery.id })}>Timeline</a>,
              Trace: letter.traceId && <TraceLink traceId={letter.traceId} />,
            }}
          />
          <Meaning {...letter} />
          <h3>Error</h3>
          <pre>{letter.stack ?? letter.error}</pre>
          <h3>{delivery ? 'Payload' : 'Bytes, in base64'}</h3>
          {delivery ? <Json value={delivery.payload} /> : <pre>{letter.raw}</pre>}
        </Card>
      )}
    </Loaded>
  );
}

function Letters({ query }: { query: Query }) {
  const filter = { code: query.code as Selection['code'], actor: query.actor, key: query.key, message: query.message };
  const isFiltered = Object.values(filter).some(Boolean);
  const letters = usePages(async (page) => {
    const total = await account.client.call('GET /v1/admin/dead-letters/count', { query: filter });
    const query = { ...filter, ...page, upTo: total.upTo };
    return { ...(await account.client.call('GET /v1/admin/dead-letters', { query })), total };
  }, filter);
  const total = letters.page?.total;
  return (
    <>
      <Filters verb="Filter">
        <Field label="Code" name="code" query={query} />
        <Field label="Actor type" name="actor" query={query} />
        <Field label="Key" name="key" query={query} />
        <Field label="Message" name="message" query={query} />
      </Filters>
      <Loaded
        from={letters}
        empty={
          <Empty title={isFiltered ? 'No dead letter matches' : 'No dead letters'}>
            A message whose handler fails, or rejects it with nobody to tell, is kept here, so you can mend the cause
            and run it again.
          </Empty>
        }
      >
        {(rows) => (
          <Card
            title={`${counted(total?.count ?? 0, 'dead letter')}, oldest first`}
            aside={total && <BulkVerbs filter={filter} total={total} />}
          >
            <Table
              label="Dead letters"
              rows={rows}
              keyOf={({ id }) => id}
              columns={{
                Id: ({ id }) => <a href={linkTo('dead-letters', { id })}>No. {id}</a>,
                Failed: ({ failedAt }) => <Ago at={failedAt} />,
                Actor: actorLink,
                Message: ({ message }) => message,
                Error: (letter) => (
                  <>
                    <Status is="failed">{letter.code}</Status> {letter.error.slice(0, 200)}
                    <Meaning {...letter} />
                  </>
                ),
                Actions: (letter) => <Verbs letter={letter} />,
              }}
            />
          </Card>
        )}
      </Loaded>
    </>
  );
}

export const DeadLetters = ({ query }: { query: Query }) =>
  query.id ? <Letter id={query.id} /> : <Letters query={query} />;
