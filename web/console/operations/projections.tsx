import type { ResponseOf } from '../../client/index.ts';
import { account } from '../account.ts';
import { Action, ask } from '../parts/feedback.tsx';
import { counted, duration, number } from '../parts/format.tsx';
import { Empty, Json, Status, Table } from '../parts/layout.tsx';
import { Loaded } from '../parts/loading.tsx';
import { useStatus } from './overview.tsx';

type Projection = ResponseOf<'GET /v1/admin/projections/:name'>;

function State({ name, error, fill, isAbandoned }: Projection) {
  const work = fill && (fill.purpose === 'verify' ? 'verifying' : 'rebuilding');
  return (
    <>
      <Status is={error ? 'failing' : (work ?? (isAbandoned ? 'abandoned' : 'live'))} />
      {fill && (
        <progress aria-label={`Progress of ${name}`} value={fill.scannedEntries} max={fill.estimatedEntries || 1} />
      )}
      {error && <p class="dangerous small">{error}</p>}
    </>
  );
}

function Verification({ verification }: Projection) {
  if (!verification) return <span class="muted">None</span>;
  const count = verification.drift.reduce((sum, table) => sum + table.missingCount + table.unexpectedCount, 0);
  if (count === 0) return 'No drift';
  return (
    <details>
      <summary class="dangerous">{counted(count, 'row')} adrift</summary>
      <Json value={verification.drift} />
    </details>
  );
}

export function Projections() {
  const status = useStatus();
  async function start(purpose: 'rebuild' | 'verify', name: string) {
    const text =
      "It reads every entry that it follows, which loads the database. Today's tables serve until it is done.";
    if (purpose === 'rebuild' && !(await ask({ title: `Rebuild ${name}?`, text, verb: 'Rebuild' }))) return;
    await account.client.call(`POST /v1/admin/projections/:name/${purpose}`, { params: { name } });
    status.reload();
    return `Started to ${purpose} ${name}.`;
  }
  return (
    <>
      <p class="lead">
        The tables that readers are served from. Verify compares one with a fresh copy; Rebuild replaces it.
      </p>
      <Loaded
        from={{ ...status, value: status.value?.projections }}
        empty={<Empty title="This app has no projections" />}
      >
        {(projections) => (
          <div class="card">
            <Table
              label="Projections"
              rows={projections}
              keyOf={({ name }) => name}
              columns={{
                Name: ({ name }) => <strong>{name}</strong>,
                State: (projection) => <State {...projection} />,
                Version: ({ version, liveVersion }) =>
                  version === liveVersion ? version : `${liveVersion} → ${version}`,
                Copy: ({ liveCopy }) => liveCopy,
                Lag: ({ lagChanges, lagSeconds }) =>
                  lagChanges ? (
                    `${number(lagChanges)} · ${duration(lagSeconds * 1000)}`
                  ) : (
                    <span class="muted">None</span>
                  ),
                'Last check': (projection) => <Verification {...projection} />,
                Actions: ({ name }) => (
                  <>
                    <Action label={`Verify ${name}`} run={() => start('verify', name)}>
                      Verify
                    </Action>
                    <Action label={`Rebuild ${name}`} run={() => start('rebuild', name)}>
                      Rebuild
                    </Action>
                  </>
                ),
              }}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
