// Values that fit a JSON schema, or nearly do, with the edges that have broken parsers and queries.
import fc from 'fast-check';

const EDGE_TEXTS = [
  '',
  ' ',
  '\0',
  '\ud800',
  "'",
  '\\',
  '%',
  '_',
  '&|!:*()',
  '.',
  '..',
  '/',
  '__proto__',
  'constructor',
  '𠮷',
];
const EDGE_NUMBERS = [0, 1, -1, 0.5, 2 ** 15, 2 ** 31, 8e15, 2 ** 53 - 1, 2 ** 53, 1e308];
const EDGE_DAYS = ['0000-01-01', '0001-01-01', '1969-12-31', '2024-02-29', '2023-02-29', '9999-12-31'];
const EDGE_TIMES = ['T00:00:00Z', 'T23:59:60Z', 'T23:59:59.999999999-23:59', 't00:00:00z', ' 00:00:00+14:00'];

const oneOf = (values) => fc.constantFrom(...values);
export const hostileNumber = fc.oneof(oneOf(EDGE_NUMBERS), fc.integer({ min: 0, max: 120 }));
export const hostileText = fc.oneof(
  oneOf(EDGE_TEXTS),
  fc.string({ unit: 'binary', maxLength: 12 }),
  fc
    .tuple(oneOf(['a', '好', '@a ', "' "]), oneOf([64, 256, 257, 512, 1025]))
    .map(([unit, count]) => unit.repeat(count)),
);
export const hostileDay = oneOf(EDGE_DAYS);

function fitting(schema, texts) {
  if (schema.anyOf) return fc.oneof(...schema.anyOf.map((part) => fitting(part, texts)));
  if (schema.enum || 'const' in schema) return oneOf(schema.enum ?? [schema.const]);
  if (schema.format === 'date') return hostileDay;
  if (schema.format === 'date-time') return fc.tuple(hostileDay, oneOf(EDGE_TIMES)).map((parts) => parts.join(''));
  if (schema.type === 'string') return fc.oneof(texts, hostileText);
  if (schema.type === 'integer' || schema.type === 'number') return hostileNumber;
  if (schema.type === 'boolean') return fc.boolean();
  if (schema.type === 'array') return fc.array(fitting(schema.items, texts), { maxLength: 2 });
  if (!schema.properties) return fc.jsonValue({ maxDepth: 2 });
  const properties = Object.entries(schema.properties).map(([name, part]) => [name, nearlyFitting(part, texts)]);
  return fc.record(Object.fromEntries(properties), { requiredKeys: schema.required ?? [], noNullPrototype: true });
}

/** `texts` gives strings that mean something to the server, so that requests get past their first check. */
export function nearlyFitting(schema, texts) {
  return fc.oneof(
    { arbitrary: fitting(schema, texts), weight: 15 },
    { arbitrary: fc.jsonValue({ maxDepth: 1 }), weight: 1 },
  );
}

/** The same shape, with some leaves replaced. */
export function spoilt(value) {
  if (Array.isArray(value)) return fc.tuple(...value.map(spoilt));
  if (value && typeof value === 'object')
    return fc.record(Object.fromEntries(Object.entries(value).map(([name, part]) => [name, spoilt(part)])));
  const others = {
    number: hostileNumber,
    boolean: fc.boolean(),
    string: /^\d{4}-/.test(value) ? hostileDay : hostileText,
  };
  return fc.oneof(fc.constant(value), others[typeof value] ?? fc.tuple(hostileNumber, hostileText));
}
