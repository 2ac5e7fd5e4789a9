// The outside check, and checks that are made late. An actor of its own, so that a thread is the same whatever the config.
import {
  defineActor,
  defineBatchedEffect,
  defineEffect,
  type EffectRequest,
  FinalError,
  rootIdOf,
  type Sql,
  type Static,
  signedHeaders,
} from '../../../index.ts';
import { screeningAddress, threadAddress } from '../thread/addresses.ts';
import type { ModerationSettings } from './settings.ts';
import { type Unvetted, vet } from './vetting.ts';
import { loadWordChanges, prepareWords } from './words.ts';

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

/** Thousands may wait after an outage, so they share one reading of the word lists. */
const vetEffect = (moderation: ModerationSettings, workersDb: () => Sql) =>
  defineBatchedEffect({
    batchSize: 100,
    retries: 15,
    timeoutMs: 60_000,
    concurrency: 2,
    async run(requests: EffectRequest<Unvetted>[]) {
      const { matcher } = prepareWords(moderation, await loadWordChanges(workersDb()));
      return Promise.all(requests.map(({ input }) => vet(workersDb(), matcher, input)));
    },
  });

/** Keyed by the comment's id. It stores nothing. */
export const createScreening = (moderation: ModerationSettings, workersDb: () => Sql) =>
  defineActor({
    name: screeningAddress.name,
    version: 2,
    upgrades: { 2: {} },
    messages: {
      screen: { schema: screeningAddress.schemas.screen, handle: (context, comment) => context.start('ask', comment) },
      vet: { schema: screeningAddress.schemas.vet, handle: (context, comment) => context.start('vet', comment) },
    },
    effects: {
      vet: {
        call: vetEffect(moderation, workersDb),
        done: (context, finding, { id }) =>
          context.send(threadAddress, rootIdOf(id), 'verdict', { id, hold: 'target', ...finding }),
        failed: (context, _, { id }) =>
          context.send(threadAddress, rootIdOf(id), 'verdict', { id, hold: 'target', verdict: 'unknown' }),
      },
      ask: {
        call: askEffect(moderation.check),
        done: (context, verdict, { id, editCount }) =>
          context.send(threadAddress, rootIdOf(id), 'verdict', { id, editCount, hold: 'checking', verdict }),
        failed: (context, _, { id, editCount }) =>
          context.send(threadAddress, rootIdOf(id), 'verdict', { id, editCount, hold: 'checking', verdict: 'unknown' }),
      },
    },
  });
