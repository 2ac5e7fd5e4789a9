import type { Columns } from '../api/define-projection.ts';
import { quoteName } from '../platform/database/columns.ts';
import type { Statement } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { groupBy } from '../platform/maps.ts';

type Kind = 'upsert' | 'update' | 'add';

interface RowWrite {
  kind: Kind;
  key: Columns;
  values: Columns;
}

const list = (names: string[], format: (name: string) => string) =>
  names.map((name) => format(quoteName(name))).join(', ');
const inKeyOrder = <Value>(rows: Map<string, Value>): Value[] =>
  [...rows.keys()].sort().map((id) => rows.get(id) as Value);

/** One table's writes in one batch, merged to one a row. They run in key order, so that workers do not deadlock. */
export class TableWrites {
  readonly #table: string;
  readonly #deletes = new Map<string, Columns>();
  readonly #rows = new Map<string, RowWrite>();
  #keyNames: string[] | undefined;

  constructor(table: string) {
    this.#table = quoteName(table);
  }

  write(kind: Kind, key: Columns, values: Columns): void {
    // JSON would turn it into null without a word.
    for (const name in values)
      if (Number.isNaN(values[name])) throw new Error(`${this.#table}.${name} must not be NaN.`);
    const id = this.#idOf(key);
    const earlier = this.#rows.get(id);
    if (!earlier) {
      this.#rows.set(id, { kind, key, values: { ...values } });
    } else if ((kind === 'add') !== (earlier.kind === 'add')) {
      throw new Error(`Table ${this.#table} gets both add and another write. Keep counters in a table of their own.`);
    } else if (kind === 'add') {
      for (const name in values)
        earlier.values[name] = ((earlier.values[name] as number) ?? 0) + (values[name] as number);
    } else {
      Object.assign(earlier.values, values);
      if (kind === 'upsert') earlier.kind = kind;
    }
  }

  delete(key: Columns): void {
    const id = this.#idOf(key);
    this.#rows.delete(id);
    this.#deletes.set(id, key);
  }

  statements(): Statement[] {
    const deletes = inKeyOrder(this.#deletes);
    const groups = groupBy(inKeyOrder(this.#rows), ({ kind, values }) => `${kind} ${Object.keys(values)}`);
    return [
      ...(deletes.length > 0 ? [this.#delete(deletes)] : []),
      ...[...groups.values()].flatMap((rows) => this.#write(rows)),
    ];
  }

  #idOf(key: Columns): string {
    this.#keyNames ??= Object.keys(key);
    return this.#keyNames.map((name) => (key[name] instanceof Date ? key[name].getTime() : key[name])).join('\0');
  }

  // The table's own row type gives the JSON its column types, so a projection need not repeat them.
  get #given(): string {
    return `json_populate_recordset(null::${this.#table}, $1::text::json) as given`;
  }

  get #matchesGiven(): string {
    const keys = this.#keyNames ?? [];
    return `(${list(keys, (name) => `old.${name}`)}) = (${list(keys, (name) => `given.${name}`)})`;
  }

  #delete(keys: Columns[], condition = 'true'): Statement {
    const text = `delete from ${this.#table} as old using ${this.#given} where ${this.#matchesGiven} and ${condition}`;
    return { text, params: [JSON.stringify(keys)] };
  }

  #write(rows: RowWrite[]): Statement[] {
    const { kind, values } = rows[0] as RowWrite;
    const keys = this.#keyNames ?? [];
    const names = Object.keys(values);
    const params = [JSON.stringify(rows.map((row) => Object.assign(row.values, row.key)))];
    if (kind === 'update') {
      const assignments = list(names, (name) => `${name} = given.${name}`);
      return [
        {
          text: `update ${this.#table} as old set ${assignments} from ${this.#given} where ${this.#matchesGiven}`,
          params,
        },
      ];
    }
    const all = list([...keys, ...names], String);
    const assignments = list(names, (name) => `${name} = ${kind === 'add' ? `old.${name} + ` : ''}excluded.${name}`);
    const text = `insert into ${this.#table} as old (${all}) select ${all} from ${this.#given}
      on conflict (${list(keys, String)}) do ${names.length > 0 ? `update set ${assignments}` : 'nothing'}`;
    const upsert = { text: prepared(text), params };
    if (kind === 'upsert') return [upsert];

    // A rebuild would never make a row of zeros, and the live table has to equal its rebuild.
    const isAllZeros = `${names.map((name) => `old.${quoteName(name)} = 0`).join(' and ')}
      and not exists (select from jsonb_each(to_jsonb(old) - $2::text[]) where value <> '0')`;
    const prune = this.#delete(
      rows.map((row) => row.key),
      isAllZeros,
    );
    return [upsert, { text: prune.text, params: [...(prune.params ?? []), keys] }];
  }
}
