// Support chat: a bot that understands, looks up and answers, and hands over to a person.
import { defineConfigurableFeature, defineFeature } from '../../index.ts';
import { buildBot } from './bot/bot.ts';
import type { Bot } from './bot/definition.ts';
import { BotSchema } from './bot/schema.ts';
import { warmUp } from './bot/warm-up.ts';
import { supportData } from './erasure.ts';
import { type Classify, loadClassifier } from './intents/classifier.ts';
import { understandEffect } from './intents/understand.ts';
import { failureCount, handoffCount, intentCount } from './metrics.ts';
import { channelRules } from './session/access.ts';
import { defineSessionActor } from './session/actor.ts';
import { listRoutes, sessionsProjection } from './session/lists.ts';
import { misunderstoodProjection, misunderstoodRoutes } from './session/misunderstood.ts';
import { sweepClosed } from './session/retention.ts';
import { sessionRoutes } from './session/routes.ts';

export {
  type Bot,
  type Call,
  type Classifier,
  type DateRange,
  defineBot,
  defineIntent,
  type Guess,
  type Intent,
  type Lookup,
  type Question,
  type Reply,
  type SentimentCheck,
  type Slot,
} from './bot/definition.ts';

declare module '../../index.ts' {
  interface Config {
    support?: Bot;
  }
}

export const support = defineConfigurableFeature({ support: BotSchema }, (settings) => {
  const bot = buildBot((settings.support ?? {}) as Bot);
  let classify: Classify;
  const actor = defineSessionActor(
    bot,
    understandEffect(bot, (texts) => classify(texts)),
  );
  return defineFeature({
    name: 'support',
    actors: [actor],
    userData: supportData(actor, bot),
    projections: [sessionsProjection(actor), misunderstoodProjection(actor)],
    routes: [...sessionRoutes(actor), ...listRoutes, ...misunderstoodRoutes],
    channels: channelRules,
    metrics: [intentCount, handoffCount, failureCount],
    migrations: new URL('./migrations', import.meta.url),
    start: (node) => (bot.keepClosedMs === undefined ? undefined : sweepClosed(node, actor, bot.keepClosedMs)),
    async startWorker({ db, logger }) {
      bot.logger = logger;
      warmUp(bot);
      classify = await loadClassifier(db, logger, bot);
    },
  });
});
