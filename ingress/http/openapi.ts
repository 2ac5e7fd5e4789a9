import swagger from '@fastify/swagger';
import type { FastifyInstance, FastifySchema } from 'fastify';
import { type TSchema, Type } from 'typebox';
import type { Route } from '../../api/define-route.ts';
import { closed } from '../../platform/schema.ts';
import { VERSION } from '../../platform/version.ts';
import { LONGEST_WAIT_SECONDS } from '../writes/accept.ts';
import { type OpenApiDocument, withNames } from './openapi-names.ts';
import { prefixOf } from './prefix.ts';

const Created = { id: Type.Optional(Type.String({ description: 'The id of what the write creates, if anything.' })) };

const OUTCOME = {
  eventId: Type.String(),
  status: Type.Enum(['pending', 'applied', 'rejected', 'failed'], { title: 'OutcomeStatus' }),
  result: Type.Optional(Type.Unknown()),
  error: Type.Optional(Type.Object({ code: Type.String(), message: Type.String() }, { title: 'OutcomeError' })),
};

export const OutcomeSchema = Type.Object(OUTCOME, { title: 'Outcome', description: 'The outcome.' });

/** Without a title, it is named after its operation. */
const outcomeTitle = (result?: { title?: string }) =>
  result ? result.title && `${result.title}Outcome` : 'WriteOutcome';

const writeResponses = (result: TSchema | undefined) => ({
  200: Type.Object(
    { ...OUTCOME, ...Created, ...(result && { result: Type.Optional(result) }) },
    { description: 'The outcome came within the wait.', title: outcomeTitle(result) },
  ),
  202: Type.Object(
    { status: Type.Literal('accepted'), eventId: Type.String(), ...Created },
    { title: 'Accepted', description: 'The event is durable.' },
  ),
});

const header = (description: string) => Type.Optional(Type.String({ description }));
const WRITE_HEADERS = Type.Object({
  'Idempotency-Key': header('A retry with the same key and request is the same event, for at least 24 hours.'),
  Prefer: header(`wait=N answers with the outcome if it comes within N seconds, up to ${LONGEST_WAIT_SECONDS}.`),
  'Hubbub-User': header('With a service token: the percent-encoded id of the user to act for.'),
  traceparent: header('The W3C trace to continue.'),
});

const PROBLEM_RESPONSE = {
  description: 'An RFC 9457 problem document.',
  content: {
    'application/problem+json': {
      schema: Type.Object(
        {
          type: Type.String(),
          title: Type.String(),
          status: Type.Integer(),
          code: Type.String(),
          detail: Type.String(),
          field: Type.Optional(Type.String()),
        },
        { title: 'Problem' },
      ),
    },
  },
};

/** Fastify is given the schemas only to publish them. `input.ts` does the checking, after the caller is known. */
export function describeRoute(route: Route): FastifySchema {
  const { operationId, summary, allow, params, body } = route;
  const own = 'event' in route ? { headers: WRITE_HEADERS } : { querystring: route.query };
  const described = {
    operationId,
    summary,
    description: Array.isArray(allow) ? `Needs the role ${allow.join(' or ')}.` : undefined,
    tags: [route.group],
    security: allow === 'anyone' ? [{}, { token: [] }] : [{ token: [] }],
    params,
    body: body && ('authenticate' in route ? body : closed(body)),
    ...own,
    response: {
      ...('event' in route ? writeResponses(route.result) : { 200: route.response }),
      default: PROBLEM_RESPONSE,
    },
  };
  return JSON.parse(JSON.stringify(described));
}

export async function serveOpenApi(server: FastifyInstance): Promise<void> {
  server.setValidatorCompiler(() => () => true);
  server.setSerializerCompiler(() => JSON.stringify);
  await server.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Hubbub', version: VERSION },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' } } },
    },
  });
  let document: string | undefined;
  server.get('/openapi.json', { schema: { hide: true } }, (_, reply) => {
    const servers = [{ url: prefixOf(reply) || '/' }];
    document ??= JSON.stringify({ ...withNames(server.swagger() as unknown as OpenApiDocument), servers });
    return reply.type('application/json').send(document);
  });
}
