import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { eventually, tokenFor, unique, useHubbub } from '../support/hubbub.ts';
import { services } from '../support/services.ts';

const jaeger = async (path) => (await (await fetch(`${services.jaegerQueryUrl}/api/${path}`)).json()).data;

describe.each([
  ['OTLP', { OTEL_EXPORTER_OTLP_ENDPOINT: services.otlpEndpoint }],
  ['the Jaeger exporter', { OTEL_EXPORTER_JAEGER_ENDPOINT: services.jaegerEndpoint }],
])('through %s', (_, endpoint) => {
  const hubbub = useHubbub({ config: { limits: false }, env: endpoint });
  const POST = 'POST /v1/targets/:target/comments';

  async function postComment(headers = {}) {
    const [target, user, text] = [unique('target'), unique('user'), unique('text')];
    const socket = await hubbub.second.socket(user);
    await socket.subscribe(`target:${target}`);
    const token = tokenFor(user);
    const { eventId } = (
      await hubbub.first.request('POST', `/v1/targets/${target}/comments`, { token, body: { text }, headers })
    ).body;
    expect(await socket.frame(({ type }) => type === 'outcome')).toMatchObject({ eventId, status: 'applied' });
    await socket.frame(({ type }) => type === 'events');
    return { eventId, secrets: [target, user, text, token] };
  }

  /** Each span as its chain of ancestors. */
  function chainsOf({ spans }) {
    const chain = (span) => {
      const parent = spans.find(({ spanID }) => spanID === span.references[0]?.spanID);
      return parent ? `${chain(parent)} > ${span.operationName}` : span.operationName;
    };
    return spans.map(chain);
  }

  const STAGES = [
    POST,
    `${POST} > wait log`,
    `${POST} > process thread.post`,
    `${POST} > process thread.post > push outcome`,
    `${POST} > process thread.post > project comment-lists`,
    `${POST} > process thread.post > project comment-lists > push events`,
  ];

  test("one trace continues the caller's and covers every stage, without users' text or tokens", async () => {
    const traceId = randomBytes(16).toString('hex');
    const { secrets } = await postComment({ traceparent: `00-${traceId}-00f067aa0ba902b7-01` });
    const trace = await eventually(async () => {
      const [found] = await jaeger(`traces/${traceId}`);
      expect(chainsOf(found)).toEqual(expect.arrayContaining(STAGES));
      return found;
    });
    expect(trace.spans.find(({ operationName }) => operationName === POST).references).toMatchObject([
      { spanID: '00f067aa0ba902b7' },
    ]);
    for (const secret of secrets) expect(JSON.stringify(trace)).not.toContain(secret);
  });

  test('a write without a traceparent is found by its event id', async () => {
    const { eventId } = await postComment();
    await eventually(async () => {
      const traces = await jaeger(`traces?service=hubbub&tags=${JSON.stringify({ 'hubbub.event_id': eventId })}`);
      expect(traces.map(chainsOf)).toEqual([expect.arrayContaining(STAGES)]);
    });
  });
});
