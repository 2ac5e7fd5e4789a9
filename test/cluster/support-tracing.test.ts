import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { openSession } from '../fixtures/support-customer.ts';
import { SERVICE_SECRET, useService } from '../fixtures/support-service.ts';
import { eventually, fixture, useHubbub } from '../support/hubbub.ts';
import { services } from '../support/services.ts';

const service = useService(() => ({ status: 'shipped', day: 'Friday' }));
const hubbub = useHubbub(async () => ({
  config: fixture('support-bot.ts'),
  env: { SERVICE_URL: await service.listen(), SERVICE_SECRET, OTEL_EXPORTER_OTLP_ENDPOINT: services.otlpEndpoint },
}));

test('one trace shows the intent, each lookup, the reply and the push, and goes on into the service', async () => {
  const customer = await openSession(hubbub);
  const socket = await hubbub.second.socket(customer.user);
  await socket.subscribe(`session:${customer.id}`);
  const traceId = randomBytes(16).toString('hex');
  await customer.say('where is order 1001, and when will it arrive?', {
    traceparent: `00-${traceId}-00f067aa0ba902b7-01`,
  });
  await customer.replies(2);

  await eventually(async () => {
    const [{ spans }] = (await (await fetch(`${services.jaegerQueryUrl}/api/traces/${traceId}`)).json()).data;
    const nameOf = (id) => spans.find(({ spanID }) => spanID === id)?.operationName;
    const steps = spans.map(({ operationName, references }) => `${nameOf(references[0]?.spanID)} > ${operationName}`);
    expect(steps).toEqual(
      expect.arrayContaining([
        'process supportSession.say > effect supportSession.intent',
        'process supportSession.intent > effect supportSession.lookup-order',
        'process supportSession.intent > effect supportSession.lookup-delivery',
        expect.stringMatching(/^process supportSession\.lookup-\w+ > push events$/),
      ]),
    );
  });
  expect(service.callsOf(customer.id, '/order')[0].headers.traceparent).toContain(traceId);
  await socket.close();
});
