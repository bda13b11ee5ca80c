# Each service in a container of its own, for one machine. Ports are published on loopback only.
#
#   export FORAGER_TOKEN=$(openssl rand -hex 20)
#   docker compose -f deploy/compose.yaml up --build
#
# The console is then at http://127.0.0.1:8080, and Jaeger at http://127.0.0.1:16686.
name: forager

x-forager: &forager
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 30s

x-settings: &settings
  FORAGER_LISTEN: ":8080"
  FORAGER_NATS: nats://nats:4222
  FORAGER_CONTACT: ${FORAGER_CONTACT:-}
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
  FORAGER_JAEGER_URL: http://127.0.0.1:16686

x-records: &records
  <<: *settings
  FORAGER_DATABASE: postgres://forager:${POSTGRES_PASSWORD:-forager}@postgres/forager?sslmode=disable

services:
  subscription:
    <<: *forager
    command: [serve, subscription]
    environment:
      <<: *records
      FORAGER_TOKEN: ${FORAGER_TOKEN:?set it to a secret of your own}
    ports: ["127.0.0.1:8080:8080"]
    depends_on: [nats, postgres]
  scheduler:
    <<: *forager
    command: [serve, scheduler]
    environment: *records
    depends_on: [nats, postgres]
  indexer:
    <<: *forager
    command: [serve, indexer]
    environment: *records
    depends_on: [nats, postgres]
  fetcher:
    <<: *forager
    command: [serve, fetcher]
    environment:
      <<: *settings
      FORAGER_REDIS: redis://redis:6379
    depends_on: [nats, redis]

  nats:
    image: nats:2.15
    command: [--jetstream, --store_dir, /data]
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["nats:/data"]
    restart: unless-stopped
  redis:
    image: redis:7
    command: [redis-server, --save, "", --maxmemory, 320mb, --maxmemory-policy, noeviction]
    restart: unless-stopped
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: forager
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-forager}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
  jaeger:
    image: jaegertracing/jaeger:2.12.0
    ports: ["127.0.0.1:16686:16686"]
    restart: unless-stopped

volumes:
  nats:
  postgres:
