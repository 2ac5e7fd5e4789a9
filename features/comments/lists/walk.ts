// Which comments a page holds. A walk goes through a frozen head of ids, and then through the rest in order of time.
import { prepared, type Sql, type Static, Type } from '../../../index.ts';
import { defineCursors, Nullable, Whole } from '../../common/index.ts';
import { firstRows } from './tables.ts';

export const SORTS = ['hot', 'new', 'old'] as const;
export type Sort = (typeof SORTS)[number];
export type Order = Sort | 'replies';

const Position = Type.Object({
  /** Ids, joined by dots. */
  head: Type.String(),
  shownOfHead: Whole,
  /** False when the head was every comment. */
  hasRest: Type.Boolean(),
  after: Nullable(Type.Tuple([Whole, Type.String()])),
});
export type Position = Static<typeof Position>;

const cursors = defineCursors('comments', Position);
export const cursorsOf = ({ target, order, rootId }: Omit<Walk, 'limit'>) => cursors.of(target, order, rootId);

export const startWith = (head: readonly string[], hasRest = true): Position => ({
  head: head.join('.'),
  shownOfHead: 0,
  hasRest,
  after: null,
});

export interface Walk {
  target: string;
  order: Order;
  limit: number;
  cursor?: string;
  /** For replies. */
  rootId?: string;
}

function loadRest(sql: Sql, { target, order, rootId }: Walk, { head, after }: Position, count: number) {
  const [beyond, direction, start] =
    order === 'hot' || order === 'new' ? ['<', 'desc', Number.MAX_SAFE_INTEGER] : ['>', 'asc', -1];
  return sql.query<{ id: string; place: number }>(
    prepared(`select id, place from comments
     where target = $1 and root_id ${rootId ? '= $6' : 'is null'} and (place, id) ${beyond} ($2, $3)
       and id not in (select unnest(string_to_array($4, '.')))
     order by place ${direction}, id ${direction} ${firstRows('$5')}`),
    [target, ...(after ?? [start, '']), head, count, ...(rootId ? [rootId] : [])],
  );
}

export async function nextIds(sql: Sql, walk: Walk, position: Position) {
  const head = position.head ? position.head.split('.') : [];
  const ofHead = head.slice(position.shownOfHead, position.shownOfHead + walk.limit);
  const shownOfHead = position.shownOfHead + ofHead.length;
  const room = walk.limit - ofHead.length;
  const isPastHead = shownOfHead >= head.length;
  const found = isPastHead && position.hasRest ? await loadRest(sql, walk, position, room + 1) : [];
  const ofRest = found.slice(0, room);
  const last = ofRest.at(-1);
  const next: Position = { ...position, shownOfHead, after: last ? [last.place, last.id] : position.after };
  return {
    ids: [...ofHead, ...ofRest.map(({ id }) => id)],
    nextCursor: !isPastHead || found.length > room ? cursorsOf(walk).write(next) : null,
  };
}
