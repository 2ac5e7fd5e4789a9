// The outside check. It is an actor of its own, so that a thread is the same whatever the config.
import { defineActor, defineEffect, FinalError, rootIdOf, type Static, signedHeaders } from '../../../index.ts';
import { screeningAddress, threadAddress } from '../thread/addresses.ts';
import type { ModerationSettings } from './settings.ts';

type Screened = Static<typeof screeningAddress.schemas.screen>;
const VERDICTS = ['allow', 'review', 'block'] as const;

const askEffect = (check: ModerationSettings['check']) =>
  defineEffect({
    timeoutMs: check?.timeoutMs ?? 5000,
    retries: check?.retries,
    async run(comment: Screened, { key, signal, traceparent }) {
      if (!check) throw new FinalError('The config no longer has moderation.check.');
      const body = JSON.stringify(comment);
      const headers = {
        'content-type': 'application/json',
        ...(check.secret && signedHeaders(check.secret, key, body)),
        ...(traceparent && { traceparent }),
      };
      // A redirect would take the text to a URL that is not in the config.
      const response = await fetch(check.url, { method: 'POST', headers, body, signal, redirect: 'manual' });
      const answer = (await response.json().catch(() => null)) as { verdict?: unknown } | null;
      const verdict = VERDICTS.find((known) => known === answer?.verdict);
      if (!response.ok) throw new Error(`The outside check answered ${response.status}.`);
      if (!verdict) throw new Error(`The outside check's verdict must be one of ${VERDICTS.join(', ')}.`);
      return verdict;
    },
  });

/** Keyed by the comment's id. It stores nothing. */
export const createScreening = (check: ModerationSettings['check']) =>
  defineActor({
    name: screeningAddress.name,
    messages: {
      screen: { schema: screeningAddress.schemas.screen, handle: (context, comment) => context.start('ask', comment) },
    },
    effects: {
      ask: {
        call: askEffect(check),
        done: (context, verdict, { id, editCount }) =>
          context.send(threadAddress, rootIdOf(id), 'verdict', { id, editCount, hold: 'checking', verdict }),
        failed: (context, _, { id, editCount }) =>
          context.send(threadAddress, rootIdOf(id), 'verdict', { id, editCount, hold: 'checking', verdict: 'unknown' }),
      },
    },
  });
