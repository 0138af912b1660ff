# A cluster to try on one machine, with examples/pumps applied and fed:
#
#   docker compose up --build -d --scale worker=4
#
# The console is at http://localhost:8470. Its token is "demo-token", unless TAGLOOM_TOKEN gives another.
name: tagloom

x-tagloom: &tagloom
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  working_dir: /tmp
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  environment:
    TAGLOOM_BROKERS: kafka:9092
    TAGLOOM_URL: http://coordinator:8470
    TAGLOOM_TOKEN: ${TAGLOOM_TOKEN:-demo-token}
    PGHOST: postgres
    PGDATABASE: plant
    PGUSER: tagloom
    PGPASSWORD: ${POSTGRES_PASSWORD:-demo-password}
  depends_on:
    kafka: { condition: service_healthy }
    postgres: { condition: service_healthy }

x-checks: &checks
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://kafka:9092,CONTROLLER://kafka:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # The defaults of these three need three brokers.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *checks
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 15s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: plant
      POSTGRES_USER: tagloom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-demo-password}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checks
      # Over TCP, since the server that first sets the database up listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tagloom, --dbname, plant]

  coordinator:
    <<: *tagloom
    command: [coordinator, --listen, "0.0.0.0:8470"]
    ports: ["127.0.0.1:8470:8470"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8470/readyz"]

  worker:
    <<: *tagloom
    command: [worker, --listen, "0.0.0.0:8471"]
    deploy: { replicas: 2 }
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8471/readyz"]

  example:
    <<: *tagloom
    entrypoint: [sh, -ec]
    command:
      - |
        /usr/share/tagloom/examples/pumps/feed.sh history
        tagloom apply /usr/share/tagloom/examples/pumps/cluster-task.json
    restart: "no"
    depends_on:
      coordinator: { condition: service_healthy }

  feed:
    <<: *tagloom
    entrypoint: [/usr/share/tagloom/examples/pumps/feed.sh, live]
    depends_on:
      example: { condition: service_completed_successfully }

volumes:
  kafka:
  postgres:
