export const ports: Record<'kafka' | 'postgres' | 'redis' | 'jaegerQuery', number>;
export const addresses: Record<
  'kafkaBrokers' | 'databaseUrl' | 'redisUrl' | 'otlpEndpoint' | 'jaegerEndpoint' | 'jaegerQueryUrl',
  string
>;
