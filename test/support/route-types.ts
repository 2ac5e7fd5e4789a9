// Writes the client's route types from an OpenAPI document.
import { inlineSchemas } from '../../web/shared/inline-schemas.ts';

const property = (name, isRequired, type) =>
  `${/^\w+$/.test(name) ? name : `'${name}'`}${isRequired ? '' : '?'}: ${type}`;

/** A caller may leave out what has a default. */
const isNeeded = (schema, isInput) => !(isInput && 'default' in schema);

function objectType({ properties, required = [], patternProperties, additionalProperties }, isInput) {
  const fields = Object.entries(properties ?? {}).map(([name, schema]) =>
    property(name, required.includes(name) && isNeeded(schema, isInput), typeOf(schema, isInput)),
  );
  if (fields.length > 0) return `{ ${fields.join('; ')} }`;
  const rest = Object.values(patternProperties ?? {})[0] ?? additionalProperties ?? !properties;
  return `Record<string, ${rest ? typeOf(rest, isInput) : 'never'}>`;
}

function typeOf(schema, isInput) {
  const values = 'const' in Object(schema) ? [schema.const] : schema.enum;
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.anyOf) return schema.anyOf.map((each) => typeOf(each, isInput)).join(' | ');
  if (schema.allOf) return schema.allOf.map((each) => `(${typeOf(each, isInput)})`).join(' & ');
  if (schema.type === 'object') return objectType(schema, isInput);
  if (schema.type !== 'array') return schema.type === 'integer' ? 'number' : (schema.type ?? 'unknown');
  const tuple = schema.prefixItems ?? schema.items;
  if (Array.isArray(tuple)) return `[${tuple.map((each) => typeOf(each, isInput)).join(', ')}]`;
  return `(${typeOf(schema.items ?? {}, isInput)})[]`;
}

function input(name, schema) {
  const { type, properties = {}, required = [] } = schema;
  const isRequired = type
    ? type !== 'object' || required.some((each) => isNeeded(properties[each], true))
    : !!schema.anyOf;
  return property(name, isRequired, typeOf(schema, true));
}

function routeType({ parameters = [], requestBody, responses }) {
  const fields = Object.entries({ params: 'path', query: 'query' }).flatMap(([name, place]) => {
    const here = parameters.filter((parameter) => parameter.in === place);
    const properties = Object.fromEntries(here.map((parameter) => [parameter.name, parameter.schema]));
    const required = here.filter((parameter) => parameter.required).map((parameter) => parameter.name);
    return here.length > 0 ? input(name, { type: 'object', properties, required }) : [];
  });
  if (requestBody) fields.push(input('body', requestBody.content['application/json'].schema));
  if (!responses[202])
    fields.push(`response: ${typeOf(responses[200].content?.['application/json']?.schema ?? {}, false)}`);
  return fields.length > 0 ? `{ ${fields.join('; ')} }` : 'object';
}

export function routeTypes(document) {
  const paths = inlineSchemas(document);
  const routes = Object.keys(paths)
    .filter((path) => path.startsWith('/v1/'))
    .sort()
    .flatMap((path) =>
      Object.entries(paths[path]).map(([method, operation]) => ({
        isWrite: '202' in operation.responses,
        text: `/** ${operation.summary} */\n'${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}': ${routeType(operation)};`,
      })),
    );
  const members = (isWrite) => routes.flatMap((route) => (route.isWrite === isWrite ? route.text : [])).join('\n');
  return `// Generated from /openapi.json by \`npm run client:types\`. A test fails while it is out of date.

/** Routes that answer by themselves. */
export interface Calls {\n${members(false)}\n}

/** Routes that append an event. */
export interface Writes {\n${members(true)}\n}
`;
}
