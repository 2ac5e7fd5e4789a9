import { account } from '../account.ts';
import { Field, Filters } from '../parts/form.tsx';
import { Ago } from '../parts/format.tsx';
import { Empty, Status, Table } from '../parts/layout.tsx';
import { Loaded, usePages } from '../parts/loading.tsx';
import { linkTo, type Query } from '../place.ts';

export function Audit({ query }: { query: Query }) {
  const filter = { by: query.by, userId: query.userId, target: query.target };
  const records = usePages(
    (page) => account.client.call('GET /v1/moderation/audit', { query: { ...filter, ...page } }),
    filter,
  );
  return (
    <>
      <Filters verb="Filter">
        <Field label="Done by" name="by" query={query} />
        <Field label="User id" name="userId" query={query} />
        <Field label="Target" name="target" query={query} />
      </Filters>
      <Loaded
        from={records}
        empty={<Empty title="Nothing on record">What moderators and owners do is listed here.</Empty>}
      >
        {(rows) => (
          <div class="card">
            <Table
              label="Audit log"
              rows={rows}
              keyOf={({ id }) => id}
              columns={{
                When: ({ at }) => <Ago at={at} />,
                By: ({ by }) => by,
                Action: ({ action }) => <Status is={action} />,
                User: ({ userId }) => userId && <a href={linkTo('search', { authorId: userId })}>{userId}</a>,
                Target: ({ target }) => target && <a href={linkTo('search', { target })}>{target}</a>,
                Details: ({ reason, details }) =>
                  reason ?? (!!details && <code>{JSON.stringify(details).slice(0, 200)}</code>),
              }}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
