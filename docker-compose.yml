# The whole stack on one machine, with every port on loopback.
# No password has a default: run `infra/passwords.sh` once, then `docker compose up --detach`.
name: driftward

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # rotates, unlike the default

x-driftward: &driftward
  <<: *service
  build: { context: ., dockerfile: infra/Dockerfile }
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  volumes: ["./infra/config:/etc/driftward:ro"]

x-settings: &settings
  DRIFTWARD_BROKER: kafka:19092
  DRIFTWARD_DB: postgresql://driftward@timescaledb/driftward
  DRIFTWARD_CONFIG: /etc/driftward/driftward.toml
  DRIFTWARD_ERASURE_KEY: # These two are passed on if they are set.
  DRIFTWARD_WEBHOOK_SECRET:
  PGPASSWORD: &database-password ${POSTGRES_PASSWORD:?run infra/passwords.sh first}

x-probe: &probe
  interval: 10s
  timeout: 10s
  start_period: 60s

services:
  kafka:
    <<: *service
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      <<: *probe
      test: /opt/kafka/bin/kafka-cluster.sh cluster-id --bootstrap-server localhost:19092

  timescaledb:
    <<: *service
    image: timescale/timescaledb:2.19.3-pg17
    # A commit locks each chunk that it touches.
    command: postgres -c max_locks_per_transaction=1024
    ports: ["127.0.0.1:5432:5432"]
    shm_size: 256mb
    volumes:
      - timescaledb:/var/lib/postgresql/data
      - ./infra/grafana/login.sql:/docker-entrypoint-initdb.d/100_grafana.sql:ro
    environment:
      POSTGRES_USER: driftward
      POSTGRES_PASSWORD: *database-password
      GRAFANA_DB_PASSWORD: &reader-password ${GRAFANA_DB_PASSWORD:?run infra/passwords.sh first}
      TIMESCALEDB_TELEMETRY: "off"
    healthcheck:
      <<: *probe
      # Over TCP, which stays closed while the image is still setting the database up.
      test: pg_isready --host 127.0.0.1 --username driftward

  worker:
    <<: *driftward
    command: worker --metrics-host 0.0.0.0 --metrics-port 9464 --log-format json
    environment: *settings
    stop_grace_period: 30s
    depends_on:
      kafka: { condition: service_healthy }
      timescaledb: { condition: service_healthy }
    healthcheck:
      <<: *probe
      test: python -c "import urllib.request as web; web.urlopen('http://127.0.0.1:9464/healthz')"

  console:
    <<: *driftward
    command: serve --host 0.0.0.0 --port 8000
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: *settings
      DRIFTWARD_TOKEN: ${CONSOLE_TOKEN:?run infra/passwords.sh first}
    depends_on:
      worker: { condition: service_healthy }
    healthcheck:
      <<: *probe
      test: python -c "import socket; socket.create_connection(('127.0.0.1', 8000))"

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["prometheus:/prometheus", "./infra/prometheus:/etc/prometheus:ro"]
    healthcheck:
      <<: *probe
      test: wget --quiet --spider http://127.0.0.1:9090/-/healthy

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./infra/grafana/provisioning:/etc/grafana/provisioning:ro
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run infra/passwords.sh first}
      GRAFANA_DB_PASSWORD: *reader-password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    depends_on:
      timescaledb: { condition: service_healthy }
    healthcheck:
      <<: *probe
      test: wget --quiet --spider http://127.0.0.1:3000/api/health

volumes:
  kafka:
  timescaledb:
  prometheus:
  grafana:
