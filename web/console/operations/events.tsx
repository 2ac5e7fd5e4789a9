import type { ComponentChildren } from 'preact';
import { account } from '../account.ts';
import { Field, Filters } from '../parts/form.tsx';
import { fullTime } from '../parts/format.tsx';
import { Card, Empty, Json, Status } from '../parts/layout.tsx';
import { Loaded, useLoad } from '../parts/loading.tsx';
import { linkTo, type Query } from '../place.ts';

export function TraceLink({ traceId }: { traceId: string }) {
  const jaeger = account.about?.jaegerUrl?.replace(/\/$/, '');
  if (!jaeger) return <code>{traceId}</code>;
  return (
    <a href={`${jaeger}/trace/${encodeURIComponent(traceId)}`} target="_blank" rel="noreferrer">
      Open the trace in Jaeger
    </a>
  );
}

const Step = ({ tone, title, children }: { tone: string; title: string; children: ComponentChildren }) => (
  <li class={tone}>
    <strong>{title}</strong>
    <div class="muted">{children}</div>
  </li>
);

async function loadEvent(eventId: string) {
  const event = await account.client.call('GET /v1/admin/events/:eventId', { params: { eventId } });
  const id = event.deadLetter?.id;
  const letter = id ? await account.client.call('GET /v1/admin/dead-letters/:id', { params: { id } }) : undefined;
  return { ...event, letter };
}

function Timeline({ partition, status, result, error, traceId, letter }: Awaited<ReturnType<typeof loadEvent>>) {
  if (status === 'unknown') {
    return <Empty title="No outcome">It is still in the log, its outcome has expired, or it was never sent.</Empty>;
  }
  const reason = error && (
    <>
      <code>{error.code}</code> {error.message}
    </>
  );
  return (
    <Card title="Timeline" aside={<Status is={status} />}>
      <ol class="timeline">
        <Step tone="success" title="Accepted">
          Made durable in partition {partition}
          {letter?.delivery && `, ${fullTime(letter.delivery.acceptedAt)}`}
        </Step>
        {status === 'parked' && (
          <Step tone="warning" title="Parked">
            It waits for a hold to end, or for newer code.
          </Step>
        )}
        {status === 'applied' && (
          <Step tone="success" title="Applied">
            Its changes and its outcome were committed together.
            {result !== undefined && <Json value={result} />}
          </Step>
        )}
        {(status === 'rejected' || status === 'failed') && (
          <Step tone={status === 'failed' ? 'danger' : 'warning'} title={status === 'failed' ? 'Failed' : 'Rejected'}>
            {reason ?? letter?.error}
          </Step>
        )}
        {letter && (
          <Step tone="danger" title="Kept as a dead letter">
            <a href={linkTo('dead-letters', { id: letter.id })}>Dead letter {letter.id}</a>, {fullTime(letter.failedAt)}
          </Step>
        )}
      </ol>
      <p class="muted">
        {traceId ? <TraceLink traceId={traceId} /> : 'No trace was kept. A sampled trace has the time of every step.'}
        {traceId && !account.about?.jaegerUrl && " is its trace. Set the config's jaegerUrl to get a link."}
      </p>
    </Card>
  );
}

function Event({ id }: { id: string }) {
  return <Loaded from={useLoad(() => loadEvent(id), id)}>{(event) => <Timeline {...event} />}</Loaded>;
}

export const Events = ({ query }: { query: Query }) => (
  <>
    <Filters verb="Follow">
      <Field label="Event id" name="id" query={query} isRequired />
    </Filters>
    {query.id ? (
      <Event id={query.id} />
    ) : (
      <Empty title="Follow an event">Every write answers with an eventId. Paste one to see what became of it.</Empty>
    )}
  </>
);
