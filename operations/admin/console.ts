// The console's page, and the two routes that only it needs.
import { hash } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import type { App } from '../../api/app.ts';
import { defineRoute, type Route } from '../../api/define-route.ts';
import { serveFile } from '../../ingress/http/built-files.ts';
import { prefixOf } from '../../ingress/http/prefix.ts';
import { ConsoleSchema } from './schemas.ts';

const VISITOR_LIFETIME_SECONDS = 900;

/** Where pictures may come from, as the comments feature tells any client. Its answer needs no request. */
function pictureOrigins({ routes }: App): string[] {
  const route = routes.find(({ path }) => path === '/v1/comment-settings');
  const settings = route as { handle?(): { attachments?: { origins: string[] } } } | undefined;
  return settings?.handle?.().attachments?.origins ?? [];
}

// Styles are constructed sheets, which need no source. Avatars stay out, so no stranger's site sees who moderates.
const policyOf = (app: App) =>
  [
    "default-src 'none'",
    "script-src 'self'",
    "connect-src 'self'",
    ['img-src data:', ...pictureOrigins(app)].join(' '),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');

export function serveConsole(server: FastifyInstance, app: App): void {
  const headers = {
    'cache-control': 'no-cache',
    'content-security-policy': policyOf(app),
    'cross-origin-opener-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
  };
  // Its scripts' addresses are relative, so that it works under any prefix.
  for (const [path, root] of Object.entries({ '/console': './', '/console/:screen': '../' }))
    serveFile(server, path, 'console/index.html', headers, (page) => page.replaceAll('src="/', `src="${root}`));
  serveFile(server, '/console/main.js', 'console/main.js', headers);
  // The app's own routes are there by now, and one of them may be its home page.
  if (server.findRoute({ method: 'GET', url: '/' })) return;
  server.get('/', { schema: { hide: true } }, (_, reply) => reply.redirect(`${prefixOf(reply)}/console`));
}

export const consoleRoutes = ({ features, actors, config }: App): Route[] => [
  defineRoute({
    path: '/v1/console',
    summary: 'Who the caller is, and what the console can show them',
    allow: 'user',
    group: 'admin',
    response: ConsoleSchema,
    handle({ caller: { id, name, roles } }) {
      const isAdmin = roles.includes('admin');
      return {
        user: { id, name: name ?? null, roles: [...roles] },
        features: features.map((feature) => feature.name),
        actorTypes: isAdmin ? [...actors.keys()].sort() : [],
        jaegerUrl: (isAdmin && config.jaegerUrl) || null,
      };
    },
  }),
  // Under their own token, staff would pass moderation, and could not answer their own chat.
  defineRoute({
    method: 'POST',
    path: '/v1/console/visitor',
    summary: "Get a token without roles for the caller's stand-in in the playground",
    allow: ['admin', 'moderator', 'agent'],
    group: 'admin',
    response: Type.Object({ token: Type.String() }),
    handle({ node, caller }) {
      const sub = `playground:${hash('sha256', caller.id).slice(0, 12)}`;
      return { token: node.signToken({ sub, name: 'Visitor' }, VISITOR_LIFETIME_SECONDS) };
    },
  }),
];
