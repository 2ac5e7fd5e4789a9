// A JSON Schema as a list of fields.

export interface Schema {
  type?: string;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  description?: string;
  format?: string;
  [rule: string]: unknown;
}

const RULES = {
  default: 'default',
  minimum: 'from',
  maximum: 'up to',
  minLength: 'length from',
  maxLength: 'length up to',
  maxItems: 'items up to',
  pattern: 'matches',
};

export function typeOf(schema: Schema): string {
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].join(' | ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items ?? {})}`;
  return schema.format ?? schema.type ?? (schema.allOf ? 'object' : 'any');
}

const rulesOf = (schema: Schema) =>
  Object.entries(RULES).flatMap(([rule, words]) => (rule in schema ? `${words} ${JSON.stringify(schema[rule])}` : []));

/** Those of an object, of a list's items, and of each alternative. */
function fieldsOf({
  properties = {},
  required = [],
  items,
  anyOf = [],
  allOf = [],
}: Schema): [string, Schema, boolean][] {
  return [
    ...Object.entries(properties).map(([name, field]): [string, Schema, boolean] => [
      name,
      field,
      required.includes(name),
    ]),
    ...[items ?? [], anyOf, allOf].flat().flatMap(fieldsOf),
  ];
}

export function Fields({ schema }: { schema: Schema }) {
  const fields = fieldsOf(schema);
  if (fields.length === 0) return null;
  return (
    <ul class="schema">
      {fields.map(([name, field, isRequired]) => (
        <li key={name}>
          <code>
            <strong>{name}</strong> <span class="type">{typeOf(field)}</span>
          </code>{' '}
          <span class="muted small">
            {[...(isRequired && !('default' in field) ? [] : ['optional']), ...rulesOf(field)].join(', ')}
          </span>
          {field.description && <p class="muted small">{field.description}</p>}
          <Fields schema={field} />
        </li>
      ))}
    </ul>
  );
}
