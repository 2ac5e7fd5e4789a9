// The checks that the ingress could not make when it accepted a comment, made once the database is back.
import { readSource, rootIdOf, type Source, type Sql, type Static } from '../../../index.ts';
import { person } from '../../social/index.ts';
import { isClosed, loadTargetRules, mayRead, type TargetRules } from '../../targets/index.ts';
import { textsOf } from '../extras.ts';
import type { screeningAddress, threadAddress } from '../thread/addresses.ts';
import { timeOf } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';
import { banActor, isInForce } from './bans.ts';
import type { WordMatcher } from './word-matcher.ts';

export type Unvetted = Static<typeof screeningAddress.schemas.vet>;
type Finding = Pick<Static<typeof threadAddress.schemas.verdict>, 'verdict' | 'holds' | 'reason'>;

export async function vet(sql: Sql, matcher: WordMatcher, { id, isGranted, isStaff }: Unvetted): Promise<Finding> {
  const read = async <Value>(source: Source<Value>, actorKey: string, key?: string) =>
    (await readSource(sql, source, [{ actorKey, key }]))[0];
  const block = (reason: string): Finding => ({ verdict: 'block', reason });
  const comment = await read(thread.collections.comments, rootIdOf(id), id);
  if (!comment) return { verdict: 'unknown' };
  const { target, author, replyTo, place } = comment;

  const [rules] = (await loadTargetRules(sql, [target])) as [TargetRules];
  const reader = { caller: { id: author.id, roles: [] }, claims: { targets: isGranted ? [target] : [] } };
  if (!mayRead(target, rules, reader) || isClosed(rules)) return block('The target was not open to its author.');
  if (isInForce((await read(banActor.state, author.id))?.ban?.until, timeOf(place)))
    return block('Its author was banned.');
  for (const other of [rules.ownerId, replyTo?.id]) {
    if (other && (await read(person.collections.blocked, other, author.id))) return block('Its author was blocked.');
  }
  const verdicts = textsOf(comment).map(([, text]) => matcher.judge(text));
  if (verdicts.includes('block')) return block('It has a word that is not allowed.');
  const holds: Finding['holds'] = verdicts.includes('review') ? ['words'] : [];
  if (rules.approveAll && !isStaff) holds.push('approval');
  return { verdict: 'allow', holds };
}
