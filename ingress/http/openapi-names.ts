// Gives the operations and schemas of an OpenAPI document the names that a generated client will have.

interface Schema {
  title?: string;
  type?: string;
  enum?: unknown[];
  $ref?: string;
  properties?: Record<string, Schema>;
  items?: Schema | Schema[];
  additionalProperties?: Schema | boolean;
  anyOf?: Schema[];
  allOf?: Schema[];
  description?: string;
  default?: unknown;
}

interface Payload {
  content?: Record<string, { schema: Schema }>;
}

interface Operation {
  operationId?: string;
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Payload;
  responses: Record<string, Payload>;
}

export interface OpenApiDocument {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas?: Record<string, Schema> };
}

const SCHEMAS = '#/components/schemas/';
const pascal = (text: string) => text.replaceAll(/(?:[^a-z\d]+|^)(.?)/gi, (_, letter) => letter.toUpperCase());
const singular = (word: string) => word.replace(/ies$/, 'y').replace(/(?<![su])s$/, '');

/** `GET /v1/targets/{target}/comments` is getTargetComments. */
function nameOperation(method: string, path: string): string {
  const segments = path.replace(/^\/v\d+\//, '').split('/');
  const isParameter = (index: number) => segments[index]?.startsWith('{') === true;
  const words = segments.map((segment, index) => {
    if (!isParameter(index)) return isParameter(index + 1) ? singular(segment) : segment;
    return isParameter(index - 1) ? `by ${segment}` : '';
  });
  return method + pascal(words.join(' '));
}

function unused(name: string, isTaken: (name: string) => boolean): string {
  let candidate = name;
  for (let number = 2; isTaken(candidate); number++) candidate = `${name}${number}`;
  return candidate;
}

/** Some shapes turn up in many places, and the first would be a misleading name. */
function nameByShape({ type, properties = {}, additionalProperties }: Schema): string | undefined {
  const isFree = type === 'object' && JSON.stringify([properties, additionalProperties]) === '[{},{}]';
  if (isFree) return 'JsonObject';
  const item = (properties.items?.items as Schema | undefined)?.$ref;
  return item && Object.keys(properties).join() === 'items,nextCursor'
    ? `${item.slice(SCHEMAS.length)}Page`
    : undefined;
}

/** Each distinct object or enum stands once, under its title or else under the name of the place where it is first used. */
class Components {
  readonly schemas: Record<string, Schema> = {};
  readonly #names = new Map<string, string>();

  refer(given: Schema, place: string): Schema {
    const name = pascal(given.title ?? place);
    const schema = this.#referWithin(given, name);
    if (schema.type !== 'object' && (schema.enum?.length ?? 0) < 2) return schema;
    const { description, default: fallback, ...shape } = schema;
    const text = JSON.stringify(shape);
    if (!this.#names.has(text)) {
      const title = unused((!given.title && nameByShape(shape)) || name, (taken) => taken in this.schemas);
      this.#names.set(text, title);
      this.schemas[title] = { ...shape, title };
    }
    return { $ref: SCHEMAS + this.#names.get(text), description, default: fallback };
  }

  #referWithin(given: Schema, name: string): Schema {
    const schema = { ...given };
    const { properties, items, additionalProperties: values } = given;
    const each = (parts: Schema[]) => parts.map((part) => this.refer(part, name));
    if (properties) {
      const named = Object.entries(properties).map(([key, part]) => [key, this.refer(part, `${name} ${key}`)]);
      schema.properties = Object.fromEntries(named);
    }
    if (items) schema.items = Array.isArray(items) ? each(items) : this.refer(items, singular(name));
    if (typeof values === 'object') schema.additionalProperties = this.refer(values, `${name} value`);
    if (given.anyOf) schema.anyOf = each(given.anyOf);
    if (given.allOf) schema.allOf = each(given.allOf);
    return schema;
  }
}

export function withNames(document: OpenApiDocument): OpenApiDocument {
  const named: OpenApiDocument = JSON.parse(JSON.stringify(document));
  const components = new Components();
  const ids = new Set<string>();
  const refer = (payload: Payload | undefined, place: string) => {
    for (const content of Object.values(payload?.content ?? {}))
      content.schema = components.refer(content.schema, place);
  };
  // By path, so that the order of the features renames nothing, and a thing's own route names it.
  const paths = Object.keys(named.paths).sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  for (const path of paths) {
    for (const [method, operation] of Object.entries(named.paths[path] ?? {})) {
      const id = unused(operation.operationId ?? nameOperation(method, path), (taken) => ids.has(taken));
      ids.add(id);
      operation.operationId = id;
      const subject = id.replace(/^get(?=[A-Z])/, '');
      for (const answer of Object.values(operation.responses))
        refer(answer, operation.responses[202] ? `${id} outcome` : method === 'get' ? subject : `${id} answer`);
      refer(operation.requestBody, `${id} body`);
      for (const parameter of operation.parameters ?? []) {
        parameter.schema = components.refer(parameter.schema, `${subject} ${parameter.name}`);
        // The handler always has a value, but the caller need not give one.
        if (parameter.in === 'query' && parameter.schema.default !== undefined) parameter.required = false;
      }
    }
  }
  named.components.schemas = components.schemas;
  return named;
}
