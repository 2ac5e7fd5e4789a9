import type { ComponentChildren } from 'preact';
import { ErrorNotice } from '../../shared/notice.tsx';
import { describeError } from './errors.ts';
import { useHoldOnShift } from './hold.ts';

interface Titled {
  title: string;
  children?: ComponentChildren;
}

export const Failure = ({ error }: { error: unknown }) =>
  error ? <ErrorNotice>{describeError(error)}</ErrorNotice> : null;

export const Card = ({ title, aside, children }: Titled & { aside?: ComponentChildren }) => (
  <section class="card">
    <div class="row spread">
      <h2>{title}</h2>
      {aside}
    </div>
    {children}
  </section>
);

export const Empty = ({ title, children }: Titled) => (
  <div class="empty">
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

export const Json = ({ value }: { value: unknown }) => <pre>{JSON.stringify(value, null, 2) ?? 'nothing'}</pre>;

export function Folded({ value }: { value: unknown }) {
  const text = JSON.stringify(value) ?? '';
  if (text.length < 60) return <code>{text}</code>;
  return (
    <details>
      <summary>
        <code>{text.slice(0, 200)}</code>
      </summary>
      <Json value={value} />
    </details>
  );
}

const TONES: Record<string, string> = {
  ...{ applied: 'success', visible: 'success', live: 'success', agent: 'success' },
  ...{ rejected: 'warning', parked: 'warning', held: 'warning', waiting: 'warning' },
  ...{ failed: 'danger', failing: 'danger', hidden: 'danger', rebuilding: 'accent', verifying: 'accent' },
};

export const Status = ({ is, children = is }: { is: string; children?: ComponentChildren }) => (
  <span class={`badge ${TONES[is] ?? ''}`}>{children}</span>
);

/** Leaves out what has no value. */
export const Facts = ({ of }: { of: Record<string, ComponentChildren> }) => (
  <dl class="facts">
    {Object.entries(of).map(
      ([name, value]) =>
        (value || value === 0) && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);

interface TableProps<Row> {
  label: string;
  rows: Row[];
  /** Needed where rows have actions. */
  keyOf?: (row: Row) => string;
  /** By heading. The cells under `Actions` go to the right edge. */
  columns: Record<string, (row: Row) => ComponentChildren>;
}

/** On a phone each row becomes a block, and its cells carry their headings. */
export function Table<Row>({ label, rows, keyOf, columns }: TableProps<Row>) {
  useHoldOnShift(keyOf ? rows.map(keyOf) : []);
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {Object.keys(columns).map((name) => (
            <th key={name} scope="col">
              <span class={name === 'Actions' ? 'unseen' : undefined}>{name}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={keyOf?.(row) ?? index}>
            {Object.entries(columns).map(([name, cell]) => (
              <td key={name} data-heading={name}>
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
