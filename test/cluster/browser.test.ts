import { expect, test } from 'vitest';
import { expectTexts, tokenOf, useSite } from '../support/browser.ts';
import { row, send, texts } from '../support/comments-page.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { services } from '../support/services.ts';

const { hubbub, visit, newPage } = useSite((origin) => ({
  config: { origins: [origin], limits: false, jaegerUrl: services.jaegerQueryUrl },
  env: { OTEL_EXPORTER_OTLP_ENDPOINT: services.otlpEndpoint },
}));

test("a comment goes from a widget on one node to one on the other, and the console's link leads to its trace", async () => {
  const tag = `<hubbub-comments target="${unique()}" token-url="/token"></hubbub-comments>`;
  const writer = await visit(tag, { as: 'Ann', server: hubbub.first.url });
  const reader = await visit(tag, { server: hubbub.second.url });
  await reader.getByText('No comments yet.').waitFor();
  const [answer] = await Promise.all([
    writer.waitForResponse((response) => response.request().method() === 'POST'),
    send(writer, 'Across the cluster'),
  ]);
  const { eventId } = await answer.json();
  await row(writer, 'just now').waitFor();
  await expectTexts(texts(reader), ['Across the cluster']);

  // The policy is in force: a breach of it would have failed the test.
  const policy = (await reader.reload()).headers()['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none';.*require-trusted-types-for/);
  expect(policy).not.toMatch(/unsafe|\*|data:|blob:/);
  await expectTexts(texts(reader), ['Across the cluster']);

  const operator = await newPage();
  const token = tokenOf('Olive', { roles: ['admin'] });
  await operator.goto(`${hubbub.second.url}/console/events?id=${eventId}#token=${token}`);
  const link = operator.getByRole('link', { name: 'Open the trace in Jaeger' });
  const [jaeger] = await Promise.all([operator.context().waitForEvent('page'), link.click()]);
  await jaeger.waitForURL(`${services.jaegerQueryUrl}/trace/*`);
  // Jaeger's own page gets the trace from this address.
  await eventually(async () => {
    const { data } = await (await jaeger.request.get(jaeger.url().replace('/trace/', '/api/traces/'))).json();
    const { spans } = data[0];
    expect(spans.map(({ operationName }) => operationName)).toEqual(
      expect.arrayContaining(['POST /v1/targets/:target/comments', 'process thread.post', 'push events']),
    );
    expect(spans.flatMap(({ tags }) => tags)).toContainEqual(
      expect.objectContaining({ key: 'hubbub.event_id', value: eventId }),
    );
  });
});
