# Hubbub's three roles with Kafka, Postgres, Redis and Jaeger on one host:
#
#   [ -e .env ] || (umask 077; echo "HUBBUB_SECRET=$(openssl rand -hex 32)" > .env)
#   docker compose up --build --wait
#
# The API is then on http://127.0.0.1:8080 and traces are on http://127.0.0.1:16686. Nothing else is published.
# `--profile monitoring` adds Prometheus on http://127.0.0.1:9090 and Grafana on http://127.0.0.1:3000.
name: hubbub

x-environment: &environment
  HUBBUB_SECRET: ${HUBBUB_SECRET:?write it to the file .env, as the top of compose.yaml shows}
  HOST: 0.0.0.0
  PORT: "8080"
  KAFKA_BROKERS: kafka:9092
  DATABASE_URL: postgres://hubbub:hubbub@postgres:5432/hubbub
  REDIS_URL: redis://redis:6379
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318

# The image's own health check asks /readyz.
x-hubbub: &hubbub
  build: .
  restart: unless-stopped
  # Hubbub drains within 10 s of SIGTERM.
  stop_grace_period: 15s
  depends_on:
    kafka: { condition: service_healthy }
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    jaeger: { condition: service_started }

x-health: &health
  interval: 5s
  timeout: 10s
  retries: 12

services:
  ingress:
    <<: *hubbub
    environment:
      <<: *environment
      HUBBUB_ROLES: ingress
    ports:
      - 127.0.0.1:8080:8080

  processor:
    <<: *hubbub
    environment:
      <<: *environment
      HUBBUB_ROLES: processor

  projections:
    <<: *hubbub
    environment:
      <<: *environment
      HUBBUB_ROLES: projections

  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      <<: *health
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:9092"]
      # Each check starts a JVM.
      interval: 15s

  postgres:
    image: postgres:15.15-alpine
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: hubbub
      POSTGRES_PASSWORD: hubbub
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      # Over TCP, because the server that sets up a new database listens on its Unix socket only.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, hubbub]

  # Redis is never the only copy of anything, and Jaeger keeps traces in memory, so neither has a volume.
  redis:
    image: redis:7.2.12-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, ping]

  jaeger:
    image: jaegertracing/jaeger:2.12.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:16686:16686
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:16686/api/services"]

  # Writes the token that lets Prometheus read /metrics, and ends.
  metrics-token:
    profiles: [monitoring]
    build: .
    environment: *environment
    command: [sh, -c, node dist/cli/main.js metrics-token > /data/metrics-token]
    volumes:
      - metrics-token:/data
    healthcheck: { disable: true }

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    depends_on:
      metrics-token: { condition: service_completed_successfully }
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./ops/prometheus:/etc/prometheus:ro
      - metrics-token:/run/hubbub:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  # Anyone who reaches it can look, and there is no account to sign in to.
  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/hubbub.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./ops/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./ops/grafana/dashboards:/etc/grafana/dashboards:ro
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  postgres:
  metrics-token:
  prometheus:
