import { isAsyncFunction } from 'node:util/types';
import type { TSchema } from 'typebox';
import { checkKeys, checkName, DefinitionError } from '../platform/errors.ts';
import { compileCheck } from '../platform/schema.ts';
import { ROLES } from '../protocol/envelope.ts';
import type { Fault } from '../protocol/plain-data.ts';
import { findFault } from '../protocol/plain-data.ts';
import { STATE } from '../store/entries.ts';
import type { Collections, Effects, Schemas } from './actor-context.ts';
import type { ActorDefinition } from './define-actor.ts';

export const SYNC_REMEDY = 'Handlers are synchronous: move the awaited call into an effect.';
const PLAIN_REMEDY =
  'Store only objects, arrays, strings, numbers, booleans, null, Dates and bytes; use a collection instead of a Map or Set.';

const NAN_REMEDY = 'If a stored field was renamed or added, raise the version and give it an upgrade.';

export const remedyFor = (fault: Fault | undefined): string =>
  fault?.problem.endsWith('NaN') ? NAN_REMEDY : PLAIN_REMEDY;

type Definition = ActorDefinition<unknown, Collections, Schemas, Effects>;

/** By collection, or `$state`. */
export function valueSchemasOf({ stateSchema, collections = {} }: Definition): [string, TSchema][] {
  const declared = Object.entries(collections as Record<string, { schema?: TSchema }>);
  const all = [[STATE, stateSchema], ...declared.map(([name, kept]) => [name, kept?.schema])];
  return all.filter(([, schema]) => schema !== undefined) as [string, TSchema][];
}

/** Catches at start-up the mistakes that would otherwise make every message a dead letter. */
export function checkDefinition(definition: Definition): void {
  const subject = `Actor "${definition.name}"`;
  const ensure = (holds: unknown, problem: string, remedy: string) => {
    if (!holds) throw new DefinitionError(subject, problem, remedy);
  };
  const checkHandler = (handler: unknown, label: string) => {
    ensure(typeof handler === 'function', `${label} has no handler`, 'Add handle(context, payload).');
    ensure(!isAsyncFunction(handler), `the handler of ${label} is async`, SYNC_REMEDY);
  };
  const checkSchema = (schema: unknown, label: string) =>
    ensure(typeof schema === 'object' && schema, `${label} has no schema`, 'Add schema: Type.Object({ … }).');
  const checkOptionalSchema = (schema: unknown, label: string) =>
    ensure(
      schema === undefined || (typeof schema === 'object' && schema),
      `${label} is not a schema`,
      'Make it with Type.',
    );
  const { version = 1, upgrades = {}, collections = {}, effects = {}, answers = {}, messages, state } = definition;

  checkName(subject, definition.name);
  checkKeys(
    subject,
    definition,
    'name version upgrades state stateSchema collections messages effects answers metrics expireAfterMs parkedLimit',
  );
  ensure(messages, 'it has no messages', 'Add a "messages" object.');
  for (const name of [messages, collections, effects, answers].flatMap(Object.keys)) checkName(subject, name);
  for (const [option, value] of Object.entries({
    version,
    expireAfterMs: definition.expireAfterMs ?? 1,
    parkedLimit: definition.parkedLimit ?? 1,
  })) {
    ensure(Number.isSafeInteger(value) && value > 0, `${option} is ${value}`, 'Use a whole number from 1 up.');
  }

  for (let step = 2; step <= version; step++) {
    ensure(
      upgrades[step],
      `nothing upgrades to version ${step}`,
      `Add upgrades: { ${step}: {} }, even if it is empty.`,
    );
  }
  for (const step of Object.keys(upgrades).map(Number)) {
    ensure(step >= 2 && step <= version, `the upgrade to version ${step} would never run`, `Set version: ${step}.`);
  }

  for (const upgrade of Object.values(upgrades)) checkKeys(`${subject}, an upgrade`, upgrade, 'state collections');
  for (const [name, message] of Object.entries(messages)) {
    checkKeys(`${subject}, message "${name}"`, message, 'schema result allow summary interrupt handle');
  }

  ensure(state === undefined || typeof state === 'function', 'state is not a function', 'Write state: () => ({ … }).');
  const fault = findFault(state?.());
  ensure(!fault, `state${fault?.path} ${fault?.problem}`, remedyFor(fault));
  for (const [name, schema] of valueSchemasOf(definition)) checkOptionalSchema(schema, `the schema of ${name}`);
  for (const [name, kept] of Object.entries(collections))
    ensure(kept && !('type' in kept), `"${name}" is not a collection`, `Write ${name}: collection(schema).`);
  const mismatch = definition.stateSchema && compileCheck(definition.stateSchema)(state?.() ?? {});
  ensure(!mismatch, `the initial state${mismatch?.path} ${mismatch?.problem}`, 'Match stateSchema.');

  for (const [name, { schema, result, handle, allow }] of Object.entries(messages)) {
    checkSchema(schema, `message "${name}"`);
    checkOptionalSchema(result, `the result of "${name}"`);
    checkHandler(handle, `message "${name}"`);
    const isRoleList = Array.isArray(allow) && allow.every((role) => ROLES.includes(role));
    ensure(
      allow === undefined || allow === 'user' || typeof allow === 'function' || isRoleList,
      `message "${name}" allows ${JSON.stringify(allow)}`,
      `Use 'user', a function, or a list of ${ROLES.join(', ')}.`,
    );
  }
  for (const [name, answer] of Object.entries(answers)) {
    checkKeys(`${subject}, answer "${name}"`, answer, 'schema result done failed');
    checkSchema(answer.schema, `answer "${name}"`);
    checkOptionalSchema(answer.result, `the result of answer "${name}"`);
    for (const handler of [answer.done, answer.failed]) if (handler) checkHandler(handler, `answer "${name}"`);
  }
  for (const [name, effect] of Object.entries(effects)) {
    const { call, done, failed } = effect;
    ensure(call?.runAll, `effect "${name}" has no call`, 'Add call: defineEffect({ run }).');
    checkKeys(`${subject}, effect "${name}"`, effect, 'call done failed');
    for (const handler of [done, failed]) if (handler) checkHandler(handler, `effect "${name}"`);
  }
}
