import { Webhook } from 'standardwebhooks';
import { defineEffect, type Effect, FinalError } from '../../api/define-effect.ts';
import { withoutCredentials } from '../../platform/credentials.ts';
import type { WebhookConfig } from '../../platform/settings/engine-config.ts';

const GONE = 410;

/** The Standard Webhooks headers for one attempt. */
export function signedHeaders(secret: string, id: string, body: string): Record<string, string> {
  const now = new Date();
  return {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, now, body),
  };
}

export function webhookBody(channel: string, event: { kind: string }, now: number): string {
  return JSON.stringify({ type: event.kind, timestamp: new Date(now).toISOString(), data: { channel, event } });
}

export function webhookEffect({ url, secret, retries = 10, timeoutMs }: WebhookConfig): Effect<string, void> {
  const receiver = withoutCredentials(url);
  return defineEffect({
    retries,
    timeoutMs,
    backoffMs: 1000,
    concurrency: 32,
    async run(body: string, { key, signal, traceparent }) {
      const headers = { ...receiver.headers, ...signedHeaders(secret, key, body), ...(traceparent && { traceparent }) };
      // A redirect would take the event to a URL that is not in the config.
      const response = await fetch(receiver.url, { method: 'POST', headers, body, signal, redirect: 'manual' });
      await response.body?.cancel();
      if (response.status === GONE) throw new FinalError('The receiver answered 410 Gone.');
      if (!response.ok) throw new Error(`The receiver answered ${response.status}.`);
    },
  });
}
