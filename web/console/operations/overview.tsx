import type { ResponseOf } from '../../client/index.ts';
import { account, mayPlay } from '../account.ts';
import { duration, number } from '../parts/format.tsx';
import { Card, Status, Table } from '../parts/layout.tsx';
import { Loaded, useLoad } from '../parts/loading.tsx';
import { linkTo } from '../place.ts';
import { Chart, useActivity } from './chart.tsx';

type Report = ResponseOf<'GET /v1/admin/status'>;

export const useStatus = () => useLoad(() => account.client.call('GET /v1/admin/status'));

function Tiles({ counts, projections }: Report) {
  const failing = projections.filter(({ error }) => error).length;
  const lagSeconds = Math.max(0, ...projections.map((projection) => projection.lagSeconds));
  const tiles = [
    { name: 'Dead letters', text: number(counts.deadLetters), screen: 'dead-letters', isBad: counts.deadLetters > 0 },
    {
      name: 'Projection lag',
      text: failing > 0 ? `${failing} failing` : duration(lagSeconds * 1000),
      screen: 'projections',
      isBad: failing > 0,
    },
    { name: 'Timers', text: number(counts.timers) },
    { name: 'Effects', text: number(counts.effects) },
    { name: 'Parked messages', text: number(counts.parked) },
  ];
  return (
    <dl class="tiles">
      {tiles.map(({ name, text, screen, isBad }) => (
        <div key={name} class="card">
          <dt>{screen ? <a href={linkTo(screen)}>{name}</a> : name}</dt>
          <dd class={isBad ? 'dangerous' : undefined}>{text}</dd>
        </div>
      ))}
    </dl>
  );
}

const Nodes = ({ nodes, partitions }: Report) => (
  <Card title="Nodes">
    <Table
      label="Nodes"
      rows={nodes.toSorted((one, other) => one.name.localeCompare(other.name))}
      columns={{
        Node: ({ name }) => <code>{name}</code>,
        Release: ({ release }) => release,
        Roles: ({ roles }) => roles.join(', '),
        Workers: ({ workers }) => workers.length,
        Partitions: ({ name }) => partitions.filter(({ owner }) => owner === name).length,
      }}
    />
  </Card>
);

const Streams = ({ streams }: Report) => (
  <Card title="Consumers and sinks">
    <Table
      label="Consumers and sinks"
      rows={streams}
      columns={{
        Name: ({ name }) => <code>{name}</code>,
        Topic: ({ kind, topic }) => `${kind === 'consumer' ? 'reads' : 'writes'} ${topic}`,
        Waiting: ({ lagRecords }) => (lagRecords === null ? 'unknown' : number(lagRecords)),
        Lag: ({ lagSeconds }) => (lagSeconds === null ? 'unknown' : duration(lagSeconds * 1000)),
        State: ({ error }) => (error ? <span class="dangerous">{error}</span> : 'ok'),
      }}
    />
  </Card>
);

const Partitions = ({ partitions }: Report) => (
  <Card title="Partitions">
    <ol class="partitions">
      {partitions.map(({ partition, owner, backlog, mail, lagSeconds }) => (
        <li key={partition}>
          <div class="row spread">
            <strong>{partition}</strong>
            {backlog === 0 && mail === 0 ? (
              <span class="muted">caught up</span>
            ) : (
              <Status is="waiting">
                {backlog === null
                  ? 'log unreachable'
                  : `${number(backlog + mail)} · ${duration((lagSeconds ?? 0) * 1000)}`}
              </Status>
            )}
          </div>
          <code class={owner ? 'cut muted' : 'dangerous'} title={owner ?? undefined}>
            {owner ?? 'no owner'}
          </code>
        </li>
      ))}
    </ol>
  </Card>
);

export function Overview() {
  const status = useStatus();
  const activity = useActivity();
  const stuck = status.value?.projections.filter(({ error }) => error).map(({ name }) => name) ?? [];
  const isUnused = status.value?.partitions.every(({ nextOffset }) => nextOffset === 0);
  return (
    <>
      {isUnused && mayPlay() && (
        <p class="card row spread">
          No event has come yet. Post a comment or chat with the bot, and watch them flow.
          <a class="button primary" href={linkTo('playground')}>
            Open the playground
          </a>
        </p>
      )}
      <div class="columns">
        <Chart title="Throughput" activity={activity} />
        <Chart title="Latency" activity={activity}>
          {stuck.length > 0 && <p class="dangerous small">Not counted, since failing: {stuck.join(', ')}</p>}
        </Chart>
        <Chart title="Lag" activity={activity} />
      </div>
      <Loaded from={status}>
        {(report) => (
          <>
            <Tiles {...report} />
            <Nodes {...report} />
            {report.streams.length > 0 && <Streams {...report} />}
            <Partitions {...report} />
          </>
        )}
      </Loaded>
    </>
  );
}
