import { availableParallelism } from 'node:os';
import { type Static, Type } from 'typebox';
import { NAME, ROLES } from '../../protocol/envelope.ts';
import { TOPIC_NAME } from '../log/topic.ts';

const whole = (minimum: number, maximum: number) => Type.Optional(Type.Integer({ minimum, maximum }));
const webUrl = Type.String({ format: 'uri', pattern: '^https?://' });

const Jwks = Type.Object({
  url: webUrl,
  issuer: Type.String({ minLength: 1 }),
  audience: Type.Union([Type.String({ minLength: 1 }), Type.Array(Type.String({ minLength: 1 }), { minItems: 1 })]),
  /** Each `…Claim` is a claim's name, or a path into one such as `realm_access.roles`. This one is `aud` by default. */
  audienceClaim: Type.Optional(Type.String({ minLength: 1 })),
  nameClaim: Type.Optional(Type.String({ minLength: 1 })),
  pictureClaim: Type.Optional(Type.String({ minLength: 1 })),
  /** The claim that lists the provider's groups or roles. */
  rolesClaim: Type.Optional(Type.String()),
  /** From the provider's names to Hubbub's roles. */
  roles: Type.Optional(Type.Record(Type.String(), Type.Enum(ROLES))),
});

const Webhook = Type.Object({
  name: Type.String({ pattern: NAME.source }),
  url: webUrl,
  secret: Type.String({ pattern: '^whsec_[A-Za-z0-9+/]{32,}={0,2}$' }),
  /** The kinds of event to send; `*` stands for all. */
  kinds: Type.Array(Type.String({ minLength: 1 }), { minItems: 1 }),
  retries: whole(0, 20),
  timeoutMs: whole(1, 600_000),
});

const Sink = Type.Object({
  name: Webhook.properties.name,
  topic: Type.String({ pattern: TOPIC_NAME.source }),
  kinds: Webhook.properties.kinds,
});

/** The config keys that belong to the engine. Features declare the others. */
export const EngineConfigSchema = Type.Object({
  partitions: whole(1, 1024),
  processorWorkers: whole(1, 64),
  projectionWorkers: whole(1, 64),
  entryCacheMegabytes: whole(1, 65_536),
  pageCacheMegabytes: whole(1, 65_536),
  workerHeapMegabytes: whole(64, 65_536),
  handlerTimeoutMs: whole(200, 600_000),
  backlogLimit: whole(1, 1_000_000_000),
  channelHistory: whole(1, 100_000),
  origins: Type.Optional(Type.Array(Type.String({ pattern: '^https?://[^/]+$' }))),
  trustedProxies: Type.Optional(Type.Array(Type.String({ pattern: '^[0-9a-fA-F.:]+(/\\d+)?$' }))),
  jwks: Type.Optional(Jwks),
  jaegerUrl: Type.Optional(webUrl),
  webhooks: Type.Optional(Type.Array(Webhook)),
  sinks: Type.Optional(Type.Array(Sink)),
  sockets: Type.Optional(
    Type.Object({
      maxFrameBytes: whole(1024, 1_048_576),
      maxBufferedBytes: whole(1024, 1_073_741_824),
      maxSubscriptions: whole(1, 10_000),
      maxPerUser: whole(1, 100_000),
      maxPerNode: whole(1, 10_000_000),
      authDeadlineMs: whole(10, 600_000),
      heartbeatMs: whole(10, 600_000),
    }),
  ),
});

export type EngineOptions = Static<typeof EngineConfigSchema>;
export type JwksConfig = Static<typeof Jwks>;
export type SinkConfig = Static<typeof Sink>;
export type WebhookConfig = Static<typeof Webhook>;

export function withDefaults(options: EngineOptions) {
  const workers = Math.min(4, Math.ceil(availableParallelism() / 4));
  return {
    partitions: options.partitions ?? 16,
    processorWorkers: options.processorWorkers ?? workers,
    projectionWorkers: options.projectionWorkers ?? workers,
    entryCacheMegabytes: options.entryCacheMegabytes ?? 64,
    pageCacheMegabytes: options.pageCacheMegabytes ?? 64,
    workerHeapMegabytes: options.workerHeapMegabytes ?? 512 + 2 * (options.entryCacheMegabytes ?? 64),
    handlerTimeoutMs: options.handlerTimeoutMs ?? 2000,
    backlogLimit: options.backlogLimit ?? 100_000,
    channelHistory: options.channelHistory ?? 256,
    origins: options.origins ?? [],
    trustedProxies: options.trustedProxies ?? [],
    jwks: options.jwks,
    jaegerUrl: options.jaegerUrl,
    webhooks: options.webhooks ?? [],
    sinks: options.sinks ?? [],
    sockets: {
      maxFrameBytes: options.sockets?.maxFrameBytes ?? 16_384,
      maxBufferedBytes: options.sockets?.maxBufferedBytes ?? 1_048_576,
      maxSubscriptions: options.sockets?.maxSubscriptions ?? 100,
      maxPerUser: options.sockets?.maxPerUser ?? 20,
      maxPerNode: options.sockets?.maxPerNode ?? 50_000,
      authDeadlineMs: options.sockets?.authDeadlineMs ?? 10_000,
      heartbeatMs: options.sockets?.heartbeatMs ?? 30_000,
    },
  };
}

export type EngineConfig = ReturnType<typeof withDefaults>;
