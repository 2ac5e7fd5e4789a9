import { type TSchema, Type } from 'typebox';
import { Compile } from 'typebox/compile';
import { Clean } from 'typebox/value';
import { type Fault, keyProblem } from '../protocol/plain-data.ts';

/** What TypeBox and Ajv both say about a mismatch. */
export interface SchemaError {
  keyword: string;
  instancePath: string;
  params: object;
  message?: string;
}

export function describeMismatch(errors: readonly SchemaError[]): Fault {
  // An unknown property is usually a misspelt one, which explains whatever else is missing.
  const error = errors.find(({ keyword }) => keyword === 'additionalProperties') ?? errors[0];
  if (!error) return { path: '', problem: 'is not valid' };
  const path = error.instancePath.replaceAll(/\/(\d+)(?=\/|$)/g, '[$1]').replaceAll('/', '.');
  const params = error.params as Record<string, string | string[] | undefined>;
  const first = (value: string | string[] | undefined) => [value].flat()[0];
  if (error.keyword === 'required') {
    return { path: `${path}.${first(params.requiredProperties ?? params.missingProperty)}`, problem: 'is required' };
  }
  if (error.keyword === 'additionalProperties') {
    const name = first(params.additionalProperties ?? params.additionalProperty);
    return { path: `${path}.${name}`, problem: 'is not a known field' };
  }
  if (error.keyword === 'enum') return { path, problem: `must be one of ${[params.allowedValues].flat().join(', ')}` };
  return { path, problem: error.message ?? 'is not valid' };
}

export type SchemaCheck = (value: unknown) => Fault | undefined;

export function compileCheck(schema: TSchema): SchemaCheck {
  const validator = Compile(schema);
  return (value) => (validator.Check(value) ? undefined : describeMismatch([...validator.Errors(value)]));
}

// TypeBox keeps refinements in hidden properties, which a spread would drop.
function amended<Schema extends TSchema>(schema: Schema, changes: object): Schema {
  const descriptors = { ...Object.getOwnPropertyDescriptors(schema), ...Object.getOwnPropertyDescriptors(changes) };
  return Object.defineProperties({}, descriptors) as Schema;
}

/** The same schema, with every object in it refusing unknown properties unless it says otherwise. */
export function closed<Schema extends TSchema>(schema: Schema): Schema {
  const { properties, allOf, additionalProperties = false, unevaluatedProperties = false } = schema as Composite;
  return amended(closedWithin(schema), {
    ...(properties && { additionalProperties }),
    ...(allOf && { unevaluatedProperties }),
  });
}

interface Composite extends Partial<Record<'properties' | 'patternProperties', Record<string, TSchema>>> {
  items?: TSchema | TSchema[];
  anyOf?: TSchema[];
  allOf?: TSchema[];
  additionalProperties?: unknown;
  unevaluatedProperties?: unknown;
}

function closedWithin<Schema extends TSchema>(schema: Schema): Schema {
  const { properties, patternProperties, items, anyOf, allOf } = schema as Composite;
  const each = (named: Record<string, TSchema>) =>
    Object.fromEntries(Object.entries(named).map(([name, part]) => [name, closed(part)]));
  return amended(schema, {
    ...(properties && { properties: each(properties) }),
    ...(patternProperties && { patternProperties: each(patternProperties) }),
    ...(items && { items: Array.isArray(items) ? items.map(closed) : closed(items) }),
    ...(anyOf && { anyOf: anyOf.map(closed) }),
    // Each part of an intersection has to let in the others' properties.
    ...(allOf && { allOf: allOf.map(closedWithin) }),
  });
}

/** Gives a value's JSON without the fields that the schema does not list. */
export function serialiserOf(schema: TSchema): (value: unknown) => string {
  const exact = Compile(closed(schema));
  return (value) => {
    const json = JSON.stringify(value);
    return exact.Check(value) ? json : JSON.stringify(Clean(schema, JSON.parse(json)));
  };
}

/** What an actor takes as a key, of at most this many bytes of UTF-8. */
export function Key(maxBytes: number, description?: string) {
  return Type.Refine(
    Type.String({ minLength: 1, description: [description, `At most ${maxBytes} bytes.`].join(' ').trim() }),
    (text) => keyProblem(text, maxBytes) === undefined,
    (text) => keyProblem(text, maxBytes) as string,
  );
}
