import { useState } from 'preact/hooks';
import { inlineSchemas } from '../../shared/inline-schemas.ts';
import { Empty } from '../parts/layout.tsx';
import { Loaded, useLoad } from '../parts/loading.tsx';
import { SERVER } from '../place.ts';
import { Fields, type Schema, typeOf } from './schema.tsx';

const PLACES = { path: 'Path', query: 'Query', header: 'Headers' };

interface Payload {
  description?: string;
  content?: Record<string, { schema: Schema }>;
}

interface Operation {
  method: string;
  path: string;
  summary?: string;
  description?: string;
  security?: object[];
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: Payload;
  responses: Record<string, Payload>;
}

async function loadOperations(): Promise<Operation[]> {
  const response = await fetch(`${SERVER}/openapi.json`);
  if (!response.ok) throw new Error(`/openapi.json answered ${response.status}.`);
  const paths = inlineSchemas<Record<string, Record<string, Operation>>>(await response.json());
  return Object.keys(paths)
    .sort()
    .flatMap((path) =>
      Object.entries(paths[path] ?? {}).map(([method, rest]) => ({ ...rest, path, method: method.toUpperCase() })),
    );
}

const groupOf = ({ path }: Operation) => /^\/v1\/([^/]+)/.exec(path)?.[1] ?? 'health';
const schemaOf = ({ content = {} }: Payload) => Object.values(content)[0]?.schema;

function Part({ title, note, schema }: { title: string; note?: string; schema?: Schema }) {
  return (
    <div>
      <h3>
        {title} <span class="muted">{note ?? (schema && !schema.properties && typeOf(schema))}</span>
      </h3>
      {schema && <Fields schema={schema} />}
    </div>
  );
}

function Details({ description, security = [{}], parameters = [], requestBody, responses }: Operation) {
  const isOpen = security.some((way) => Object.keys(way).length === 0);
  const places = Object.entries(PLACES).flatMap(([place, title]) => {
    const here = parameters.filter((parameter) => parameter.in === place);
    const properties = Object.fromEntries(
      here.map(({ name, description, schema }) => [name, { description, ...schema }]),
    );
    const required = here.filter((parameter) => parameter.required).map(({ name }) => name);
    return here.length > 0 ? { title, schema: { properties, required } } : [];
  });
  return (
    <div class="operation-body">
      <div class="stack">
        <p>{description ?? (isOpen ? 'Needs no token.' : 'Needs a token.')}</p>
        {requestBody && <Part title="Body" schema={schemaOf(requestBody)} />}
        {places.map((place) => (
          <Part key={place.title} {...place} />
        ))}
      </div>
      <div class="stack">
        {Object.entries(responses).map(([status, answer]) => (
          <Part
            key={status}
            title={status === 'default' ? 'Errors' : `Answer ${status}`}
            note={answer.description === 'Default Response' ? undefined : answer.description}
            schema={schemaOf(answer)}
          />
        ))}
      </div>
    </div>
  );
}

function OperationRow(operation: Operation) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="operation" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span class={`badge ${{ GET: 'accent', POST: 'success', DELETE: 'danger' }[operation.method] ?? 'warning'}`}>
          {operation.method}
        </span>
        <code>{operation.path}</code>
        <span class="muted small">{operation.summary}</span>
      </summary>
      {isOpen && <Details {...operation} />}
    </details>
  );
}

export function ApiDocs() {
  const [filter, setFilter] = useState('');
  const { value, ...loading } = useLoad(loadOperations, '', { everyMs: false });
  const words = filter.toLowerCase().split(/\s+/);
  const found = value?.filter(({ method, path, summary }) =>
    words.every((word) => `${method} ${path} ${summary}`.toLowerCase().includes(word)),
  );
  return (
    <>
      <p class="lead">
        Every route of this node, your own included, from <a href={`${SERVER}/openapi.json`}>/openapi.json</a>.
      </p>
      <input
        type="search"
        aria-label="Find a route"
        placeholder="Find a route"
        value={filter}
        onInput={({ currentTarget }) => setFilter(currentTarget.value)}
      />
      <Loaded from={{ ...loading, value: found }} empty={<Empty title="No route matches" />}>
        {(operations) =>
          [...new Set(operations.map(groupOf))].map((group) => (
            <section key={group} class="card flush">
              <h2 class="operations-title">{group}</h2>
              {operations
                .filter((operation) => groupOf(operation) === group)
                .map((operation) => (
                  <OperationRow key={operation.method + operation.path} {...operation} />
                ))}
            </section>
          ))
        }
      </Loaded>
    </>
  );
}
