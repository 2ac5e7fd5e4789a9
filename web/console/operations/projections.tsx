import { useEffect, useState } from 'preact/hooks';
import type { ResponseOf } from '../../client/index.ts';
import { account } from '../account.ts';
import { Action, Actions } from '../parts/action.tsx';
import { ask } from '../parts/dialog.tsx';
import { counted, duration, fullTime, number } from '../parts/format.tsx';
import { Empty, Json, Status, Table } from '../parts/layout.tsx';
import { Loaded } from '../parts/loading.tsx';
import { say } from '../parts/toast.tsx';
import { useStatus } from './overview.tsx';

type Projection = ResponseOf<'GET /v1/admin/projections/:name'>;

const Ended = ({ at, verb }: { at: string | null; verb: string }) =>
  at && (
    <p class="muted small">
      {verb} {fullTime(at)}
    </p>
  );

function State({ name, error, fill, isAbandoned, rebuiltAt }: Projection) {
  const work = fill && (fill.purpose === 'verify' ? 'verifying' : 'rebuilding');
  return (
    <>
      <Status is={error ? 'failing' : (work ?? (isAbandoned ? 'abandoned' : 'live'))} />
      {fill && (
        <progress aria-label={`Progress of ${name}`} value={fill.scannedEntries} max={fill.estimatedEntries || 1} />
      )}
      <Ended verb="Rebuilt" at={rebuiltAt} />
      {error && <p class="dangerous small">{error}</p>}
    </>
  );
}

const countAdrift = ({ verification }: Projection) =>
  verification?.drift.reduce((sum, table) => sum + table.missingCount + table.unexpectedCount, 0) ?? 0;

function Verification(projection: Projection) {
  const { verification } = projection;
  if (!verification) return <span class="muted">None</span>;
  const count = countAdrift(projection);
  return (
    <>
      {count === 0 ? (
        'No drift'
      ) : (
        <details>
          <summary class="dangerous">{counted(count, 'row')} adrift</summary>
          <Json value={verification.drift} />
        </details>
      )}
      <Ended verb="Verified" at={verification.at} />
    </>
  );
}

interface Work {
  purpose: 'rebuild' | 'verify';
  copy: number;
}

function describeEnd({ purpose, copy }: Work, projection: Projection): string | undefined {
  const { name, liveCopy, verification } = projection;
  if (purpose === 'rebuild') return liveCopy >= copy ? `Rebuilt ${name}.` : undefined;
  if ((verification?.copy ?? 0) < copy) return undefined;
  const count = countAdrift(projection);
  return `Verified ${name}: ${count === 0 ? 'no drift' : `${counted(count, 'row')} adrift`}.`;
}

/** Starts the work, and says when it has ended. */
function Verbs(projection: Projection) {
  const { name } = projection;
  const [work, setWork] = useState<Work>();
  const end = work && describeEnd(work, projection);
  useEffect(() => {
    if (!end) return;
    say({ text: end });
    setWork(undefined);
  }, [end]);
  async function start(purpose: Work['purpose']) {
    const { copy } = await account.client.call(`POST /v1/admin/projections/:name/${purpose}`, { params: { name } });
    setWork({ purpose, copy });
    return `Started to ${purpose} ${name}.`;
  }
  const text = "It reads every entry that it follows, which loads the database. Today's tables serve until it is done.";
  return (
    <Actions>
      <Action label={`Verify ${name}`} run={() => start('verify')}>
        Verify
      </Action>
      <Action
        label={`Rebuild ${name}`}
        run={() => ask({ title: `Rebuild ${name}?`, text, verb: 'Rebuild', run: () => start('rebuild') })}
      >
        Rebuild
      </Action>
    </Actions>
  );
}

export function Projections() {
  const status = useStatus();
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
                Actions: (projection) => <Verbs {...projection} />,
              }}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
