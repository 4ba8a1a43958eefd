# `make up` writes the secrets to .env and starts this. See docs/reference/deployment.md.
name: lookalike

x-environment: &environment
  LOOKALIKE_DESCRIPTORS: ${LOOKALIKE_DESCRIPTORS:-}
  LOOKALIKE_REDIS_URL: redis://:${REDIS_PASSWORD:?run `make .env` to generate the secrets}@redis:6379
  LOOKALIKE_BROKER_URL: redis://:${REDIS_PASSWORD}@broker:6379
  LOOKALIKE_S3_URL: http://minio:9000
  LOOKALIKE_S3_ACCESS_KEY: ${S3_ACCESS_KEY:?run `make .env` to generate the secrets}
  LOOKALIKE_S3_SECRET_KEY: ${S3_SECRET_KEY:?run `make .env` to generate the secrets}

x-logging: &logging
  driver: local

x-lookalike: &lookalike
  build:
    context: .
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging

x-stores: &stores
  redis: { condition: service_healthy }
  broker: { condition: service_healthy }
  minio: { condition: service_healthy }

x-worker: &worker
  <<: *lookalike
  environment: *environment
  volumes: ["models:/var/cache/lookalike"]
  depends_on:
    <<: *stores
    model: { condition: service_completed_successfully }

x-probe: &probe
  interval: 30s
  timeout: 20s
  start_period: 5m
  start_interval: 3s

x-redis: &redis
  image: redis:8.8.0
  restart: unless-stopped
  logging: *logging
  environment:
    REDISCLI_AUTH: ${REDIS_PASSWORD}
  healthcheck:
    <<: *probe
    test: [CMD-SHELL, redis-cli ping | grep -q PONG]

services:
  gateway:
    <<: *lookalike
    command: [python, -m, lookalike_gateway, "0.0.0.0:8420"]
    environment:
      <<: *environment
      LOOKALIKE_API_KEY: ${LOOKALIKE_API_KEY:?run `make .env` to generate the secrets}
      LOOKALIKE_BEHIND_PROXY: ${LOOKALIKE_BEHIND_PROXY:-false}
      LOOKALIKE_URL: http://127.0.0.1:8420
    ports: ["127.0.0.1:8420:8420"]
    depends_on: *stores
    healthcheck:
      <<: *probe
      test: [CMD, python, -m, lookalike_cli.probe, gateway]

  extractor:
    <<: *worker
    command: [python, -m, lookalike_extractor]
    healthcheck:
      <<: *probe
      test: [CMD, python, -m, lookalike_cli.probe, extractor]

  clusterer:
    <<: *worker
    command: [python, -m, lookalike_clusterer]
    healthcheck:
      <<: *probe
      test: [CMD, python, -m, lookalike_cli.probe, clusterer]

  searcher:
    <<: *worker
    command: [python, -m, lookalike_searcher]
    healthcheck:
      <<: *probe
      test: [CMD, python, -m, lookalike_cli.probe, searcher]

  # Downloads and builds the model once, for all the workers.
  model:
    <<: *lookalike
    command: [lookalike, prepare]
    restart: "no"
    environment:
      LOOKALIKE_DESCRIPTORS: ${LOOKALIKE_DESCRIPTORS:-}
    volumes: ["models:/var/cache/lookalike"]

  redis:
    <<: *redis
    command: >-
      redis-server --requirepass ${REDIS_PASSWORD} --save "" --maxmemory-policy noeviction
      --appendonly yes --appendfsync always
    volumes: ["redis:/data"]

  broker:
    <<: *redis
    command: >-
      redis-server --requirepass ${REDIS_PASSWORD} --save "" --maxmemory-policy noeviction
      --appendonly no --maxmemory 2gb

  # A maintained fork of MinIO, whose own images are no longer published.
  minio:
    image: pgsty/silo:RELEASE.2026-11-12T00-00-00Z@sha256:c20d112390b9a9ce8c11b8af95ad35bcaa62f4759663c09c936cd8d2b511f329
    command: [server, /data]
    restart: unless-stopped
    logging: *logging
    environment:
      MINIO_ROOT_USER: ${S3_ACCESS_KEY}
      MINIO_ROOT_PASSWORD: ${S3_SECRET_KEY}
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
      MINIO_CALLHOME_ENABLE: "off"
    volumes: ["objects:/data"]
    healthcheck:
      <<: *probe
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/live"]

volumes:
  models:
  objects:
  redis:
