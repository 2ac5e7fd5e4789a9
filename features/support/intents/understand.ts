// The effect that works out what messages ask for, many at a time.
import { hash } from 'node:crypto';
import { compileCheck, defineBatchedEffect, type Effect, type TSchema, Type } from '../../../index.ts';
import { Nullable } from '../../common/index.ts';
import { KNOWLEDGE, type RunningBot } from '../bot/bot.ts';
import type { Classifier, Guess, SentimentCheck } from '../bot/definition.ts';
import { Failure, reasonOf } from '../bot/failure.ts';
import { post } from '../bot/post.ts';
import type { Classify } from './classifier.ts';
import type { Classified } from './model.ts';
import { Reader, type Reading, type Verdict } from './reader.ts';

const BATCH_SIZE = 32;
const WITH_MODEL_AT_ONCE = 2;
/** Their few words turn up in all sorts of messages, and a mistaken handoff silences the bot. */
const SURE_OF_BUILT_IN = 0.45;

export interface Heard {
  messageId: string;
  text: string;
  /** Its sequence, if the bot is still busy with an earlier message. */
  waitsAt?: number;
}

export interface Understanding extends Reading {
  isUpset?: boolean;
  sentimentFailure?: string;
}

const GuessShape = Type.Object({
  intent: Nullable(Type.String()),
  confidence: Type.Optional(Type.Number({ minimum: 0, maximum: 1 })),
});

/** One checked way to call the adopter's function or URL. */
function plugIn<Result>(bot: RunningBot, type: 'classifier' | 'sentiment', shape: TSchema) {
  const service: Classifier | SentimentCheck | { url: string } | undefined = bot[type];
  if (!service) return undefined;
  const check = compileCheck(Type.Array(shape));
  return async (texts: string[], key: string, signal: AbortSignal): Promise<Result[]> => {
    const results = await (typeof service === 'function'
      ? service(texts, { signal })
      : post(service.url, bot.secret ?? '', { type, texts }, { key, signal }));
    const fault = check(results);
    if (fault) throw new Failure('bad_reply', `The ${type}'s answer${fault.path} ${fault.problem}.`);
    if ((results as Result[]).length === texts.length) return results as Result[];
    throw new Failure('bad_reply', `The ${type} must give one result for each of its ${texts.length} texts.`);
  };
}

export function understandEffect(bot: RunningBot, classifyOwn: Classify): Effect<Heard, Understanding> {
  const classify = plugIn<Guess>(bot, 'classifier', GuessShape);
  const checkSentiment = plugIn<boolean>(bot, 'sentiment', Type.Boolean());

  const reader = new Reader(bot);

  async function judge(texts: string[], key: string, signal: AbortSignal): Promise<Map<string, Verdict>> {
    const [theirs, ours] = await Promise.all([classify?.(texts, key, signal), classifyOwn(texts)]);
    const verdictOn = (index: number): Verdict => {
      const their = theirs?.[index];
      if (their?.intent && bot.intents.has(their.intent)) return their;
      const { near, ...own } = ours[index] as Classified;
      // An adopter's classifier decides on their intents, but cannot be expected to know the knowledge base.
      const isOurs = (intent: string) => !their || intent.startsWith(KNOWLEDGE);
      const stands =
        own.intent && (bot.isBuiltIn(own.intent) ? own.confidence >= SURE_OF_BUILT_IN : isOurs(own.intent));
      return { ...(stands ? own : { intent: null }), near: near.filter((intent) => !bot.isBuiltIn(intent)) };
    };
    return new Map(texts.map((text, index) => [text, verdictOn(index)]));
  }

  /** The customer is answered even if this check is down, so it gets half the time and no second attempt. */
  async function moods(texts: string[], key: string): Promise<Omit<Understanding, keyof Reading>[]> {
    if (!checkSentiment) return [];
    const signal = AbortSignal.timeout(Math.ceil(bot.calls.timeoutMs / 2));
    const late = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    try {
      return (await Promise.race([checkSentiment(texts, `${key}-sentiment`, signal), late])).map((isUpset) => ({
        isUpset,
      }));
    } catch (error) {
      bot.logger?.warn({ err: error }, 'the sentiment check failed');
      const sentimentFailure = reasonOf({ message: (error as Error)?.message, timedOut: signal.aborted });
      return texts.map(() => ({ sentimentFailure }));
    }
  }

  return defineBatchedEffect<Heard, Understanding>({
    ...bot.calls,
    // Batches that start together run without a pause, and must not keep the worker from its commits for long.
    // A model takes them one after another, and a batch that waited for many would run out of time.
    concurrency: bot.model
      ? WITH_MODEL_AT_ONCE
      : classify || checkSentiment
        ? Math.ceil(bot.calls.concurrency / BATCH_SIZE)
        : 32,
    batchSize: BATCH_SIZE,
    async run(requests, signal) {
      const wholes = requests.map(({ input }) => input.text);
      const messages = wholes.map((text) => reader.prepare(text));
      const texts = messages.flatMap((message) => [...new Set(message.texts)]);
      const key = hash('sha256', requests.map((request) => request.key).join()).slice(0, 32);
      const [verdicts, felt] = await Promise.all([judge(texts, key, signal), moods(wholes, key)]);
      return messages.map(({ read }, index) => ({ ...read((text) => verdicts.get(text) as Verdict), ...felt[index] }));
    },
  });
}
