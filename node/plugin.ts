// hubbub/fastify: a whole node inside an existing Fastify app.

import type { FastifyInstance, FastifyPluginAsync } from 'fastify';
import type { NodeServices } from '../api/node-services.ts';
import { readEnvironment } from '../platform/settings/environment.ts';
import { StartupError } from '../platform/startup-error.ts';
import { createLogger } from '../platform/telemetry/logger.ts';
import { Cleanup } from './cleanup.ts';
import { mount } from './mount.ts';
import { openNode } from './open-node.ts';

export interface HubbubOptions {
  /** The path of the config, which each worker loads for itself. By default, as for `hubbub start`. */
  config?: string;
  /** The variables of docs/settings.md. By default `process.env`. */
  env?: Record<string, string | undefined>;
  /** Called when the node cannot go on. By default the app is closed, and the process will exit with 1. */
  onFatal?(error: Error): void;
}

export interface Hubbub {
  /** Register it once. Closing the app then stops the node. */
  plugin: FastifyPluginAsync;
  /** What Hubbub's routes get as `node`, for the app's own routes. */
  node: NodeServices;
  close(): Promise<void>;
}

/** Starts a node. That is apart from registering, since a start may take longer than Fastify gives a plugin. */
export async function openHubbub({ config, env = process.env, onFatal }: HubbubOptions = {}): Promise<Hubbub> {
  if (config !== undefined && typeof config !== 'string') {
    throw new StartupError('openHubbub was given a config, and workers need its file.', "Pass the file's path.");
  }
  const environment = readEnvironment({ ...env, PORT: undefined, HUBBUB_CONFIG: config ?? env.HUBBUB_CONFIG });
  if (!environment.roles.includes('ingress')) {
    throw new StartupError('The plugin needs the role ingress.', 'Add it to HUBBUB_ROLES, or use `hubbub start`.');
  }
  const logger = createLogger(environment.logLevel);
  const cleanup = new Cleanup(logger);
  let host: FastifyInstance | undefined;
  let closed: Promise<void> | undefined;
  const close = () => (closed ??= cleanup.run());
  function closeApp(error: Error): void {
    logger.fatal({ err: error }, 'Hubbub cannot go on');
    process.exitCode = 1;
    void (host?.close() ?? opening.then(close, close));
  }

  const opening = openNode(environment, { logger, cleanup, onFatal: onFatal ?? closeApp });
  const { server, ingress } = await opening.catch((error) => close().then(() => Promise.reject(error)));
  const plugin: FastifyPluginAsync = async (scope) => {
    if (host || closed) {
      throw new StartupError(`This Hubbub is already ${closed ? 'closed' : 'registered'}.`, 'Register it once.');
    }
    host = scope;
    mount(scope, server);
    // The app then waits for its requests and sockets, and until they have ended the node must go on.
    scope.addHook('preClose', async () => {
      ingress?.endWaits();
      await server.close();
    });
    scope.addHook('onClose', close);
  };
  return { plugin, node: ingress?.node as NodeServices, close };
}
