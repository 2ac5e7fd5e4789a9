import { account } from '../account.ts';
import { Field, Filters } from '../parts/form.tsx';
import { fullTime } from '../parts/format.tsx';
import { Card, Empty, Facts, Folded, Json, Table } from '../parts/layout.tsx';
import { Loaded, useLoad, usePages } from '../parts/loading.tsx';
import { linkTo, type Query } from '../place.ts';

type Address = { type: string; key: string };

function Keys({ type }: { type: string }) {
  const keys = usePages(
    (query) => account.client.call('GET /v1/admin/actors/:type', { params: { type }, query }),
    type,
  );
  return (
    <Loaded from={keys} empty={<Empty title={`No ${type} actors yet`}>One appears with its first message.</Empty>}>
      {(items) => (
        <ul class="card keys" aria-label="Keys">
          {items.map(({ key }) => (
            <li key={key}>
              <a href={linkTo('actors', { type, key })}>
                <code>{key}</code>
              </a>
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

interface Waiting {
  count: number;
  first: { dueAt?: string; failures?: number; delivery: { message: string } | null }[];
}

function WaitingCard({ title, count, first }: Waiting & { title: string }) {
  if (count === 0) return null;
  return (
    <Card
      title={title}
      aside={
        count > first.length && (
          <span class="muted">
            The first {first.length} of {count}
          </span>
        )
      }
    >
      <Table
        label={title}
        rows={first}
        columns={{
          Message: ({ delivery }) => delivery?.message ?? "The engine's own",
          Due: ({ dueAt }) => (dueAt ? fullTime(dueAt) : '–'),
          Details: (waiting) => <Folded value={waiting} />,
        }}
      />
    </Card>
  );
}

function Actor({ params }: { params: Address }) {
  const { client } = account;
  const actor = useLoad(() => client.call('GET /v1/admin/actors/:type/:key', { params }), params);
  const entries = usePages(
    (query) => client.call('GET /v1/admin/actors/:type/:key/entries', { params, query }),
    params,
  );
  return (
    <>
      <Loaded from={actor}>
        {({ partition, version, holds, isDeleting, state, timers, effects, parked }) => (
          <>
            <Card title="State">
              <Facts
                of={{
                  Partition: partition,
                  'Schema version': version,
                  'Held by': holds.join(', '),
                  Deleting: isDeleting && 'Yes',
                }}
              />
              <Json value={state} />
            </Card>
            <WaitingCard title="Timers" {...timers} />
            <WaitingCard title="Effects" {...effects} />
            <WaitingCard title="Parked messages" {...parked} />
          </>
        )}
      </Loaded>
      <Loaded from={entries}>
        {(rows) => (
          <Card title="Entries">
            <Table
              label="Entries"
              rows={rows}
              columns={{
                Collection: ({ collection }) => collection,
                Key: ({ key }) => <code>{key}</code>,
                Value: ({ value }) => <Folded value={value} />,
              }}
            />
          </Card>
        )}
      </Loaded>
    </>
  );
}

export function Actors({ query }: { query: Query }) {
  const types = account.about?.actorTypes ?? [];
  const { type = types[0], key } = query;
  if (!type) return <Empty title="This app has no actors" />;
  return (
    <>
      <ul class="row chips" aria-label="Types">
        {types.map((each) => (
          <li key={each}>
            <a href={linkTo('actors', { type: each })} aria-current={each === type}>
              {each}
            </a>
          </li>
        ))}
      </ul>
      <Filters verb="Inspect">
        <input type="hidden" name="type" value={type} />
        <Field label="Key" name="key" query={query} />
      </Filters>
      {key ? <Actor params={{ type, key }} /> : <Keys type={type} />}
    </>
  );
}
