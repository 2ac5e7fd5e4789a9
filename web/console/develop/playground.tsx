import { h } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { useStore } from '../../shared/store.ts';
import { account, hasFeature, hasRole } from '../account.ts';
import { Chart, useActivity } from '../operations/chart.tsx';
import { clockTime } from '../parts/format.tsx';
import { Card, Status } from '../parts/layout.tsx';
import { linkTo } from '../place.ts';
import { Flow, TARGET } from './flow.ts';

const visitorToken = async () => (await account.client.call('POST /v1/console/visitor')).token;

const Throughput = () => <Chart title="Throughput" activity={useActivity()} />;

function Lines() {
  const [flow] = useState(() => new Flow());
  useStore(flow);
  useEffect(() => flow.start(visitorToken), [flow]);
  if (flow.lines.length === 0)
    return <p class="muted">Write something. Its outcome and events appear here as they are pushed.</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <ol class="flow" aria-label="Events, newest first" tabIndex={0}>
      {flow.lines.map(({ number, at, kind, text, eventId }) => (
        <li key={number}>
          <code class="muted">{clockTime(at)}</code>
          {eventId ? <Status is={kind} /> : <span class="badge accent">{kind}</span>}
          {text && <bdi class="cut">{text}</bdi>}
          {eventId && hasRole('admin') && (
            <a href={linkTo('events', { id: eventId })}>
              <code class="cut">{eventId}</code>
            </a>
          )}
        </li>
      ))}
    </ol>
  );
}

export const Playground = () => (
  <>
    <div class="row spread">
      <p class="lead">Both widgets, as a visitor without roles. What you write is real.</p>
      <a class="button" href={linkTo('playground')} target="_blank" rel="noreferrer">
        Open a second tab
        <Icon name="link" />
      </a>
    </div>
    <div class="playground">
      {hasFeature('comments') && (
        <div class="card">{h('hubbub-comments', { target: TARGET, sort: 'new', token: visitorToken })}</div>
      )}
      {hasFeature('support') && h('hubbub-chat', { inline: '', token: visitorToken })}
      <Card title="Live events">
        <Lines />
      </Card>
      {hasRole('admin') && <Throughput />}
    </div>
  </>
);
