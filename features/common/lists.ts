// The shape of every list, and cursors that say where the last page ended.
import { crc32 } from 'node:zlib';
import { Compile } from 'typebox/compile';
import { type Problem, problem, type Static, type TSchema, Type } from '../../index.ts';
import { Nullable } from './schemas.ts';

export const DEFAULT_LIMIT = 20;
export const MAX_LIMIT = 100;

/** Spread it into a list route's query. */
export const listQuery = {
  limit: Type.Integer({ minimum: 1, maximum: MAX_LIMIT, default: DEFAULT_LIMIT }),
  cursor: Type.Optional(Type.String({ maxLength: 8192, description: "The last page's nextCursor." })),
};

export const ListOf = <Item extends TSchema>(item: Item) =>
  Type.Object({ items: Type.Array(item), nextCursor: Nullable(Type.String()) });

export interface List<Item> {
  items: Item[];
  nextCursor: string | null;
}

/** For a cursor's times and counts: whatever it allows, Postgres and Date take too. */
export const Whole = Type.Integer({ minimum: 0, maximum: 8_000_000_000_000_000 });

export interface Cursors<Place> {
  write(place: Place): string;
  /** Refuses with `invalid_cursor` what `write` could not have made. */
  read(cursor: string): Place;
  read(cursor: string | undefined): Place | undefined;
}

export const badCursor = (why = 'is not one that this list gave'): Problem =>
  problem('invalid_cursor', `query.cursor ${why}. Start again without it.`, { field: 'query.cursor' });

// JSON can spell a NUL or half a surrogate pair, and Postgres takes neither.
function refuseUnstorable(_: string, value: unknown): unknown {
  if (typeof value === 'string' && (value.includes('\0') || !value.isWellFormed())) throw badCursor();
  return value;
}

/** `list` names the kind of list, so that another's cursor is refused. */
export function defineCursors<Schema extends TSchema>(list: string, schema: Schema) {
  const validator = Compile(schema);
  function cursorsNamed(nameOf: () => string): Cursors<Static<Schema>> {
    function read(cursor: string | undefined) {
      if (cursor === undefined) return undefined;
      try {
        const [name, place] = JSON.parse(Buffer.from(cursor, 'base64url').toString(), refuseUnstorable);
        if (name === nameOf() && validator.Check(place)) return place;
      } catch {
        // Refused below, like any other.
      }
      throw badCursor();
    }
    return {
      write: (place) => Buffer.from(JSON.stringify([nameOf(), place])).toString('base64url'),
      read: read as Cursors<Static<Schema>>['read'],
    };
  }
  return {
    ...cursorsNamed(() => list),
    /** For one list of the kind, such as one target's. */
    of: (...scope: unknown[]) => cursorsNamed(() => `${list} ${crc32(JSON.stringify(scope))}`),
  };
}

/** Ask for one row more than the limit: it tells whether there is a next page. */
export function toList<Row>(rows: readonly Row[], limit: number, cursorAfter: (last: Row) => string): List<Row> {
  const items = rows.slice(0, limit);
  return { items, nextCursor: rows.length > limit ? cursorAfter(items.at(-1) as Row) : null };
}
