// Unusual ports, so that these services can run beside ones that are already installed.
export const ports = {
  kafka: 19092,
  kafkaController: 19093,
  postgres: 15432,
  redis: 16379,
  otlpHttp: 14318,
  jaegerThriftHttp: 14268,
  jaegerQueryGrpc: 16685,
  jaegerQuery: 16686,
};

export const addresses = {
  kafkaBrokers: `127.0.0.1:${ports.kafka}`,
  databaseUrl: `postgres://hubbub@127.0.0.1:${ports.postgres}/hubbub`,
  redisUrl: `redis://127.0.0.1:${ports.redis}`,
  otlpEndpoint: `http://127.0.0.1:${ports.otlpHttp}`,
  jaegerEndpoint: `http://127.0.0.1:${ports.jaegerThriftHttp}/api/traces`,
  jaegerQueryUrl: `http://127.0.0.1:${ports.jaegerQuery}`,
};
