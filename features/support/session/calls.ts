// Lookups and actions as effects. Each lookup name has its own, and so its own span, metrics and room for calls.
import { compileCheck, defineEffect, type Effect, FinalError } from '../../../index.ts';
import type { RunningBot } from '../bot/bot.ts';
import type { Call, Intent, Question } from '../bot/definition.ts';
import { Failure } from '../bot/failure.ts';
import { MAX_RESPONSE_BYTES, post, tooLarge } from '../bot/post.ts';
import { asReply, show } from '../bot/replies.ts';

export const ACTION = 'action';
export const lookupEffect = (name: string): string => `lookup-${name}`;

/** Stored with the effect and its dead letter. */
export interface CallInput {
  task: number;
  question: Omit<Question, 'results'>;
  /** By lookup, as JSON text. */
  results: Record<string, string>;
}

type Caller = (question: Question, call: Call) => Promise<unknown>;

export const questionOf = ({ question, results }: CallInput): Question => ({
  ...question,
  results: Object.fromEntries(Object.entries(results).map(([name, json]) => [name, JSON.parse(json)])),
});

function callersOf({ lookups = {}, action }: Intent, secret: string): [effect: string, caller: Caller][] {
  const callers = Object.entries(lookups).map(([name, lookup]): [string, Caller] => {
    const check = lookup.schema && compileCheck(lookup.schema);
    return [
      lookupEffect(name),
      async (question, call) => {
        const result = await ('url' in lookup
          ? post(lookup.url, secret, { type: 'lookup', lookup: name, ...question }, call)
          : lookup.run(question, call));
        const fault = result == null ? undefined : check?.(result);
        if (fault) throw new Failure('bad_reply', `The result${fault.path} ${fault.problem}.`);
        return result;
      },
    ];
  });
  if (!action) return callers;
  const act: Caller = async (question, call) => {
    const reply = await (typeof action === 'function'
      ? action(question, call)
      : post(action.url, secret, { type: 'action', ...question }, call));
    // Tried here, so that a reply which cannot be shown leaves a dead letter that says why.
    if (reply !== null) show(asReply(reply), [question.language]);
    return reply;
  };
  return [...callers, [ACTION, act]];
}

export function callEffects(bot: RunningBot): Map<string, Effect<CallInput, string>> {
  const callers = new Map(
    [...bot.intents].map(([name, intent]) => [name, new Map(callersOf(intent, bot.secret ?? ''))]),
  );
  const effectNamed = (name: string) =>
    defineEffect({
      ...bot.calls,
      async run(input: CallInput, { key, attempt, signal, traceparent }) {
        const caller = callers.get(input.question.intent)?.get(name);
        if (!caller) throw new FinalError(`Intent "${input.question.intent}" no longer has ${name}.`);
        const json = JSON.stringify((await caller(questionOf(input), { key, attempt, signal, traceparent })) ?? null);
        if (Buffer.byteLength(json) > MAX_RESPONSE_BYTES) throw tooLarge();
        return json;
      },
    });
  const names = new Set([...callers.values()].flatMap((byEffect) => [...byEffect.keys()]));
  return new Map([...names].map((name) => [name, effectNamed(name)]));
}
