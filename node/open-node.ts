// From the environment to a running node that does not listen yet: what `hubbub start` and the plugin share.

import type { App } from '../api/app.ts';
import type { Environment } from '../platform/settings/environment.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import { Metrics } from '../platform/telemetry/metrics.ts';
import { noTracing } from '../platform/telemetry/spans.ts';
import { openBackends } from './backends.ts';
import type { Cleanup } from './cleanup.ts';
import { findConfig, loadApp } from './load-app.ts';
import { type Node, startNode } from './node.ts';
import { loadSecret } from './secret.ts';

export interface Life {
  logger: Logger;
  /** Run it to stop the node, also when it fails to open. */
  cleanup: Cleanup;
  onFatal(error: Error): void;
}

export async function openNode(environment: Environment, life: Life): Promise<Node & { app: App; secret: string }> {
  const { logger, cleanup, onFatal } = life;
  const configPath = findConfig(environment.configPath);
  const app = await loadApp(configPath);
  const secret = loadSecret(environment);
  const tracing = environment.tracing
    ? await (await import('../platform/telemetry/tracing.ts')).startTracing(environment.tracing, logger)
    : noTracing;
  cleanup.add(() => tracing.close());
  const common = { app, cleanup, onFatal, telemetry: { logger, tracing, metrics: new Metrics(app.metrics) } };
  const backends = await openBackends({ ...common, environment, configPath });
  const { roles, routes: groups, previousSecret } = environment;
  const secrets = previousSecret ? [secret, previousSecret] : [secret];
  return { ...(await startNode({ ...common, backends, roles, groups, secrets, clock: backends.clock })), app, secret };
}
