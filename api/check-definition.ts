import { isAsyncFunction } from 'node:util/types';
import { checkKeys, checkName, DefinitionError } from '../platform/errors.ts';
import { ROLES } from '../protocol/envelope.ts';
import type { Fault } from '../protocol/plain-data.ts';
import { findFault } from '../protocol/plain-data.ts';
import type { Collections, Effects, Schemas } from './actor-context.ts';
import type { ActorDefinition } from './define-actor.ts';

export const SYNC_REMEDY = 'Handlers are synchronous: move the awaited call into an effect.';
const PLAIN_REMEDY =
  'Store only objects, arrays, strings, numbers, booleans, null, Dates and bytes; use a collection instead of a Map or Set.';

const NAN_REMEDY = 'If a stored field was renamed or added, raise the version and give it an upgrade.';

export const remedyFor = (fault: Fault | undefined): string =>
  fault?.problem.endsWith('NaN') ? NAN_REMEDY : PLAIN_REMEDY;

/** Catches at start-up the mistakes that would otherwise make every message a dead letter. */
export function checkDefinition(definition: ActorDefinition<unknown, Collections, Schemas, Effects>): void {
  const subject = `Actor "${definition.name}"`;
  const ensure = (holds: unknown, problem: string, remedy: string) => {
    if (!holds) throw new DefinitionError(subject, problem, remedy);
  };
  const checkHandler = (handler: unknown, label: string) => {
    ensure(typeof handler === 'function', `${label} has no handler`, 'Add handle(context, payload).');
    ensure(!isAsyncFunction(handler), `the handler of ${label} is async`, SYNC_REMEDY);
  };
  const { version = 1, upgrades = {}, collections = {}, effects = {}, messages, state } = definition;

  checkName(subject, definition.name);
  checkKeys(subject, definition, 'name version upgrades state collections messages effects expireAfterMs parkedLimit');
  ensure(messages, 'it has no messages', 'Add a "messages" object.');
  for (const name of [messages, collections, effects].flatMap(Object.keys)) checkName(subject, name);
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
    checkKeys(`${subject}, message "${name}"`, message, 'schema allow summary interrupt handle');
  }

  ensure(state === undefined || typeof state === 'function', 'state is not a function', 'Write state: () => ({ … }).');
  const fault = findFault(state?.());
  ensure(!fault, `state${fault?.path} ${fault?.problem}`, remedyFor(fault));

  for (const [name, { schema, handle, allow }] of Object.entries(messages)) {
    ensure(typeof schema === 'object', `message "${name}" has no schema`, 'Add schema: Type.Object({ … }).');
    checkHandler(handle, `message "${name}"`);
    const isRoleList = Array.isArray(allow) && allow.every((role) => ROLES.includes(role));
    ensure(
      allow === undefined || allow === 'user' || typeof allow === 'function' || isRoleList,
      `message "${name}" allows ${JSON.stringify(allow)}`,
      `Use 'user', a function, or a list of ${ROLES.join(', ')}.`,
    );
  }
  for (const [name, effect] of Object.entries(effects)) {
    const { call, done, failed } = effect;
    ensure(call?.runAll, `effect "${name}" has no call`, 'Add call: defineEffect({ run }).');
    checkKeys(`${subject}, effect "${name}"`, effect, 'call done failed');
    for (const handler of [done, failed]) if (handler) checkHandler(handler, `effect "${name}"`);
  }
}
