import { createInterface } from 'node:readline/promises';
import type {
  DeadLetterCount,
  DeadLetterSummary,
  List,
  StepReport,
  WholeDeadLetter,
} from '../../operations/admin/schemas.ts';
import { problem } from '../../protocol/errors.ts';
import { adminPath, callAdmin } from '../admin-client.ts';
import { fields, moreLine, type OutputOptions, print, table } from '../terminal.ts';
import type { PageOptions } from './actors.ts';

type Filters = { code?: string; actor?: string; key?: string; message?: string; upTo?: string };
type Verb = 'redrive' | 'discard';

const count = ({ code, actor, key, message, upTo }: Filters) =>
  callAdmin<DeadLetterCount>(adminPath(['dead-letters', 'count'], { code, actor, key, message, upTo }));
const letters = (count: number) => `${count} dead letter${count === 1 ? '' : 's'}`;

export async function list({ json, ...query }: PageOptions & Filters): Promise<void> {
  const page = await callAdmin<List<DeadLetterSummary>>(adminPath(['dead-letters'], query));
  const total = json || query.cursor || page.items.length === 0 ? undefined : await count(query);
  const rows = page.items.map((row) => [row.id, row.failedAt, row.code, row.actor, row.key, row.message, row.error]);
  print(page, { json }, () => [
    ...table(['ID', 'FAILED', 'CODE', 'ACTOR', 'KEY', 'MESSAGE', 'ERROR'], rows),
    ...moreLine(page.nextCursor),
    ...(total ? [`${letters(total.count)} in all. To redrive or discard no later one, add --up-to ${total.upTo}`] : []),
  ]);
}

export async function show(id: string, options: OutputOptions): Promise<void> {
  const letter = await callAdmin<WholeDeadLetter>(adminPath(['dead-letters', id]));
  const { stack, delivery, raw, ...summary } = letter;
  print(letter, options, () => [
    ...fields({
      ...summary,
      kind: delivery?.kind,
      caller: delivery?.callerId,
      payload: delivery?.payload,
      'raw (base64)': raw,
    }),
    // Indented, so that a line of an error's text cannot pass for a field.
    ...(stack ? ['', ...stack.split('\n').map((line) => `  ${line}`)] : []),
  ]);
}

/** Says how many match, asks whoever is at a terminal, and gives the bounds that leave later ones alone. */
async function agreeOnCount(verb: Verb, filters: Filters, isAgreed = false) {
  const { count: expectedCount, handledCount, upTo } = await count(filters);
  const takenCount = expectedCount - (verb === 'redrive' ? handledCount : 0);
  if (isAgreed || takenCount === 0 || !process.stdin.isTTY || !process.stderr.isTTY) {
    console.error(`${letters(takenCount)} to ${verb}`);
  } else {
    const terminal = createInterface(process.stdin, process.stderr);
    const question = `This will ${verb} ${letters(takenCount)}. Go ahead? [y/N] `;
    const answer = await terminal.question(question).catch(() => 'no');
    terminal.close();
    if (!/^y(es)?$/i.test(answer.trim())) throw problem('conflict', 'Nothing was done.');
  }
  return { expectedCount, upTo };
}

/** Fails if a dead letter that was named is not there, or if one had to stay. */
export async function settle(
  verb: Verb,
  ids: string[],
  { json, yes, ...filters }: OutputOptions & Filters & { all?: boolean; yes?: boolean },
) {
  if (ids.length === 0 && Object.keys(filters).length === 0) {
    throw problem('invalid_request', `Say which to ${verb}: give ids, --code, --actor, --key or --message, or --all.`);
  }
  const chosen = ids.length > 0 ? { ids } : await agreeOnCount(verb, filters, yes);
  const total = { count: 0, keptCount: 0 };
  let cursor: string | undefined;
  do {
    const step: StepReport = await callAdmin(`dead-letters/${verb}`, {
      ...filters,
      ...chosen,
      cursor,
    });
    total.count += step.count;
    total.keptCount += step.keptCount;
    cursor = step.nextCursor ?? undefined;
    if (cursor) console.error(`${total.count} so far`);
  } while (cursor);

  const missingCount = Math.max(0, new Set(ids).size - total.count - total.keptCount);
  print({ ...total, missingCount }, { json }, () =>
    fields({
      [verb === 'redrive' ? 'redriven' : 'discarded']: total.count,
      'kept (undecodable, or handled by `failed` and not named by id)': total.keptCount || null,
      'not found': missingCount || null,
    }),
  );
  if (total.keptCount + missingCount > 0) process.exitCode = 1;
}
