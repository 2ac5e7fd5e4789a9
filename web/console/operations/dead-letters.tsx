import type { Calls, ItemOf } from '../../client/index.ts';
import { account } from '../account.ts';
import { Action, ask } from '../parts/feedback.tsx';
import { Field, Filters } from '../parts/form.tsx';
import { Ago, counted, fullTime } from '../parts/format.tsx';
import { Card, Empty, Facts, Json, Status, Table } from '../parts/layout.tsx';
import { Loaded, POLL_MS, useLoad, usePages } from '../parts/loading.tsx';
import { go, linkTo, type Query } from '../place.ts';
import { TraceLink } from './events.tsx';

type Selection = NonNullable<Calls['POST /v1/admin/dead-letters/redrive']['body']>;

async function runSteps(verb: 'redrive' | 'discard', selection: Selection): Promise<string> {
  let [count, keptCount] = [0, 0];
  let cursor: string | undefined;
  do {
    const step = await account.client.call(`POST /v1/admin/dead-letters/${verb}`, { body: { ...selection, cursor } });
    count += step.count;
    keptCount += step.keptCount;
    cursor = step.nextCursor ?? undefined;
  } while (cursor);
  const kept = keptCount > 0 ? ` Kept ${keptCount} that still cannot be decoded.` : '';
  return `${verb === 'redrive' ? 'Redrove' : 'Discarded'} ${counted(count, 'dead letter')}.${kept}`;
}

function Verbs({ selection, what, onDone }: { selection: Selection; what: string; onDone(): void }) {
  const suffix = selection.ids ? '' : ' all';
  async function run(verb: 'redrive' | 'discard') {
    const question =
      verb === 'discard'
        ? { title: `Discard ${what}?`, text: 'This cannot be undone.', verb: 'Discard' }
        : !selection.ids && { title: `Redrive ${what}?`, text: 'They run again, in their order.', verb: 'Redrive' };
    if (question && !(await ask(question))) return;
    const text = await runSteps(verb, selection);
    onDone();
    return text;
  }
  return (
    <div class="row">
      <Action run={() => run('redrive')}>Redrive{suffix}</Action>
      <Action look="dangerous" run={() => run('discard')}>
        Discard{suffix}
      </Action>
    </div>
  );
}

const actorLink = ({ actor, key }: ItemOf<'GET /v1/admin/dead-letters'>) =>
  actor && (
    <a href={linkTo('actors', { type: actor, key })}>
      {actor}/{key}
    </a>
  );

function Letter({ id }: { id: string }) {
  const loading = useLoad(() => account.client.call('GET /v1/admin/dead-letters/:id', { params: { id } }), id);
  const verbs = (
    <Verbs selection={{ ids: [id] }} what={`dead letter ${id}`} onDone={() => go(linkTo('dead-letters'))} />
  );
  return (
    <Loaded from={loading}>
      {({ delivery, ...letter }) => (
        <Card title={`Dead letter ${id}`} aside={verbs}>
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
  const load = (page: object) => account.client.call('GET /v1/admin/dead-letters', { query: { ...filter, ...page } });
  const letters = usePages(load, filter, POLL_MS);
  const all = {
    selection: { ...filter, all: true as const },
    what: `every ${isFiltered ? 'matching ' : ''}dead letter`,
  };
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
            A message whose handler fails is kept here, so you can mend the cause and run it again.
          </Empty>
        }
      >
        {(rows) => (
          <Card title="Oldest first" aside={<Verbs {...all} onDone={letters.reload} />}>
            <Table
              label="Dead letters"
              rows={rows}
              keyOf={({ id }) => id}
              columns={{
                Id: ({ id }) => <a href={linkTo('dead-letters', { id })}>No. {id}</a>,
                Failed: ({ failedAt }) => <Ago at={failedAt} />,
                Actor: actorLink,
                Message: ({ message }) => message,
                Error: ({ code, error }) => (
                  <>
                    <Status is="failed">{code}</Status> {error.slice(0, 200)}
                  </>
                ),
                Actions: ({ id }) => (
                  <Verbs selection={{ ids: [id] }} what={`dead letter ${id}`} onDone={letters.reload} />
                ),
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
