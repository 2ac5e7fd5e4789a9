import { DefinitionError } from '../../../index.ts';
import type { Bot, Intent, Lookup, Reply, Slot } from './definition.ts';
import { placeholdersOf, toRich } from './replies.ts';
import { checkIntentShape, isWebUrl } from './schema.ts';
import { patternOf } from './slots.ts';

const INTENT_NAME = /^[^:\p{C}]{1,100}$/u;
const PART_NAME = /^[a-zA-Z]\w{0,39}$/;
const SLOT_KINDS = ['pattern', 'choices', 'date', 'freeText'];

type Fail = (problem: string, remedy: string) => never;

function checkSlot(name: string, slot: Slot, fail: Fail): void {
  const kinds = SLOT_KINDS.filter((kind) => kind in slot);
  if (kinds.length !== 1 && kinds.join() !== 'choices,freeText') {
    fail(`slot "${name}" needs exactly one extractor`, `Give it one of ${SLOT_KINDS.join(', ')}.`);
  }
  if (!('pattern' in slot)) return;
  try {
    patternOf(slot.pattern);
  } catch (error) {
    fail(`slot "${name}" has a faulty pattern (${(error as Error).message})`, 'Correct it.');
  }
}

function checkLookups(lookups: Record<string, Lookup>, fail: Fail): void {
  for (const [name, lookup] of Object.entries(lookups)) {
    if ('url' in lookup === 'run' in lookup) fail(`lookup "${name}" needs either url or run`, 'Give it one of them.');
    const stranger = lookup.after?.find((other) => !Object.hasOwn(lookups, other));
    if (stranger) fail(`lookup "${name}" comes after "${stranger}"`, 'Name another lookup of this intent.');
  }
  let blocked = Object.keys(lookups);
  while (blocked.length > 0) {
    const still = blocked.filter((name) => lookups[name]?.after?.some((other) => blocked.includes(other)));
    if (still.length === blocked.length)
      fail(`the lookups ${still.join(', ')} wait for each other`, 'Correct "after".');
    blocked = still;
  }
}

function checkTemplate(reply: Reply, known: Record<string, object>, fail: Fail): void {
  for (const path of placeholdersOf(reply)) {
    const [root = '', name = ''] = path.split('.');
    if (root === 'context' || (Object.hasOwn(known, root) && Object.hasOwn(known[root] as object, name))) continue;
    const names = Object.entries(known).flatMap(([part, values]) => Object.keys(values).map((key) => `${part}.${key}`));
    fail(`a reply uses {${path}}`, `It can use ${names.join(', ')} and context.`);
  }
  const bad = toRich(reply).attachments?.find(({ url }) => !url.includes('{') && !isWebUrl(url));
  if (bad) fail(`an attachment links to "${bad.url}"`, 'Use an http or https URL.');
}

export function checkIntent(
  name: string,
  given: unknown,
  bot: Pick<Bot, 'secret' | 'classifier'> & { isBuiltIn: boolean },
): asserts given is Intent {
  const fail: Fail = (problem, remedy) => {
    throw new DefinitionError(`Intent "${name}"`, problem, remedy);
  };
  if (!INTENT_NAME.test(name)) fail('its name is not valid', 'Use up to 100 characters, and no colon.');
  const fault = checkIntentShape(given);
  if (fault) fail(`${fault.path.slice(1) || 'it'} ${fault.problem}`, 'See docs/support.md.');
  const { phrases = [], slots = {}, lookups = {}, reply, action, confirm, notFound } = given as Intent;

  if (phrases.length === 0 && !bot.classifier && !bot.isBuiltIn) fail('it has no phrases', 'Give it about ten.');
  if (reply && action) fail('it has both a reply and an action', 'Keep one; an action gives the reply itself.');
  if (!reply && !action && !bot.isBuiltIn) fail('it has no reply and no action', 'Give it one of them.');
  if (confirm && !action) fail('it has confirm but no action', 'Only an action is confirmed. Remove confirm.');
  const misnamed = Object.keys({ ...slots, ...lookups }).find((part) => !PART_NAME.test(part) || part in {});
  if (misnamed !== undefined) {
    fail(`"${misnamed}" cannot name a slot or a lookup`, 'Use a letter, then up to 39 letters, digits or underscores.');
  }
  for (const [slotName, slot] of Object.entries(slots)) checkSlot(slotName, slot, fail);
  checkLookups(lookups, fail);
  const callsUrl = typeof action === 'object' || Object.values(lookups).some((lookup) => 'url' in lookup);
  if (callsUrl && !bot.secret) fail('calls to its URL must be signed', 'Set support.secret.');

  const known = { slots, user: { id: true, name: true } };
  if (reply && typeof reply !== 'function') checkTemplate(reply, { ...known, results: lookups }, fail);
  if (confirm && typeof confirm !== 'function') checkTemplate(confirm, known, fail);
  if (notFound) checkTemplate(notFound, known, fail);
}
