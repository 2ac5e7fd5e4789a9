// Turns the config's description into the bot that runs, or says what is wrong with it.
import { DefinitionError, type Logger } from '../../../index.ts';
import type { Example } from '../intents/model.ts';
import { normalise } from '../intents/terms.ts';
import { builtInIntents, DEFAULT_TEXTS, NO_REQUEST } from './built-ins.ts';
import { checkIntent } from './check-intent.ts';
import type { Bot, Intent, Text } from './definition.ts';
import { readKnowledge } from './knowledge.ts';
import { inEveryLanguage } from './language.ts';
import { defaultTitle, titleOfQuestions } from './titles.ts';

const MINUTE_MS = 60_000;
/** No intent of the adopter's can have a colon in its name. */
export const KNOWLEDGE = 'knowledge:';

function gatherIntents(definition: Bot, builtIn: Record<string, Intent>): Map<string, Intent> {
  const intents = new Map(Object.entries(builtIn));
  for (const [name, own] of Object.entries(definition.intents ?? {})) {
    const base = intents.get(name);
    if (own === false && base) {
      intents.delete(name);
      continue;
    }
    checkIntent(name, own, { ...definition, isBuiltIn: base !== undefined });
    const { phrases = [], action, reply = action ? undefined : base?.reply } = own;
    intents.set(name, { ...own, reply, phrases: [...(base?.phrases ?? []), ...phrases] });
  }
  for (const { id, questions, reply } of definition.knowledge ? readKnowledge(definition.knowledge) : []) {
    // A function's reply is not a template, so braces in an answer stay as they are.
    intents.set(KNOWLEDGE + id, { title: titleOfQuestions(questions), phrases: questions, reply: () => reply });
  }
  return intents;
}

/** A phrase may mean one thing only. The adopter's meaning replaces a built-in one. */
function gatherExamples(intents: Map<string, Intent>, outOfScope: readonly string[], builtIn: Record<string, Intent>) {
  const examples = new Map<string, Example & { isBuiltIn: boolean }>();
  const describe = (intent: string | null) =>
    intent?.startsWith(KNOWLEDGE) ? 'The knowledge base' : intent ? `Intent "${intent}"` : 'support.outOfScope';
  function add(text: string, intent: string | null, isBuiltIn: boolean) {
    const key = normalise(text);
    const earlier = examples.get(key);
    if (!earlier || (earlier.isBuiltIn && !isBuiltIn)) examples.set(key, { text, intent, isBuiltIn });
    else if (!isBuiltIn && earlier.intent !== intent) {
      const problem = `the phrase "${text}" is also in ${describe(earlier.intent).replace(/^./, (first) => first.toLowerCase())}`;
      throw new DefinitionError(describe(intent), problem, 'Keep it in one place.');
    }
  }
  for (const [name, { phrases = [] }] of intents) {
    for (const text of phrases) add(text, name, builtIn[name]?.phrases?.includes(text) ?? false);
  }
  for (const text of outOfScope) add(text, null, false);
  for (const text of NO_REQUEST) add(text, null, true);
  return [...examples.values()].map(
    ({ text, intent, isBuiltIn }): Example =>
      isBuiltIn && intent === null ? { text, intent, isBackground: true } : { text, intent },
  );
}

export function buildBot(definition: Bot) {
  for (const key of ['classifier', 'sentiment'] as const) {
    if (typeof definition[key] !== 'object' || definition.secret) continue;
    throw new DefinitionError(`support.${key}`, 'calls to its URL must be signed', 'Set support.secret.');
  }
  // An adopter's own `unsure` may be in a language that the default `guesses` is not.
  const texts = { ...DEFAULT_TEXTS, guesses: definition.texts?.unsure ?? DEFAULT_TEXTS.guesses, ...definition.texts };
  for (const key of ['confirm', 'uncertain'] as const) {
    if (inEveryLanguage(texts[key]).every((text) => text.includes('{act}'))) continue;
    throw new DefinitionError(`support.texts.${key}`, 'it does not say what was asked', 'Put {act} in it.');
  }
  const builtIn = builtInIntents(texts);
  const intents = gatherIntents(definition, builtIn);
  const { timeoutMs = 10_000, retries = 2, backoffMs = 250, concurrency = 10_000 } = definition.calls ?? {};
  const slots = [...intents.values()].flatMap((intent) => Object.entries(intent.slots ?? {}));
  return {
    ...definition,
    intents,
    texts,
    examples: gatherExamples(intents, definition.outOfScope ?? [], builtIn),
    titleOf: (name: string): Text => intents.get(name)?.title ?? defaultTitle(name, intents.get(name)?.phrases ?? []),
    isBuiltIn: (intent: string) => Object.hasOwn(builtIn, intent),
    rememberedSlots: new Set(slots.filter(([, { remember }]) => remember).map(([name]) => name)),
    language: definition.language ?? 'en',
    timeZone: definition.timeZone ?? 'UTC',
    misunderstandingLimit: definition.misunderstandingLimit ?? 3,
    idleMs: definition.idleMs ?? 30 * MINUTE_MS,
    handoffIdleMs: definition.handoffIdleMs ?? 72 * 60 * MINUTE_MS,
    calls: { timeoutMs, retries, backoffMs, concurrency },
    /** Set when a worker starts. */
    logger: undefined as Logger | undefined,
  };
}

export type RunningBot = ReturnType<typeof buildBot>;
