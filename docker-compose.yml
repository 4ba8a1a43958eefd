# `make up` writes the secrets to .env and starts this. See docs/reference/deployment.md.
name: lookalike

x-model-settings: &model-settings
  LOOKALIKE_DESCRIPTORS: ${LOOKALIKE_DESCRIPTORS:-}
  LOOKALIKE_WEIGHTS: ${LOOKALIKE_WEIGHTS:+/weights}

x-environment: &environment
  <<: *model-settings
  LOOKALIKE_THREADS: ${LOOKALIKE_THREADS:-}
  LOOKALIKE_MAX_BACKLOG: ${LOOKALIKE_MAX_BACKLOG:-}
  LOOKALIKE_REFIT_SECONDS: ${LOOKALIKE_REFIT_SECONDS:-}
  LOOKALIKE_SUGGEST_SECONDS: ${LOOKALIKE_SUGGEST_SECONDS:-}
  LOOKALIKE_SCAN_SECONDS: ${LOOKALIKE_SCAN_SECONDS:-}
  LOOKALIKE_SEARCHERS_PER_COLLECTION: ${LOOKALIKE_SEARCHERS_PER_COLLECTION:-}
  LOOKALIKE_LEASE_SECONDS: ${LOOKALIKE_LEASE_SECONDS:-}
  LOOKALIKE_STALL_SECONDS: ${LOOKALIKE_STALL_SECONDS:-}
  LOOKALIKE_DECODE_SECONDS: ${LOOKALIKE_DECODE_SECONDS:-}
  LOOKALIKE_STORES_FOLDER: /stores
  LOOKALIKE_REDIS_URL: redis://:${REDIS_PASSWORD:?run `make .env` to generate the secrets}@redis:6379
  LOOKALIKE_BROKER_URL: redis://:${REDIS_PASSWORD}@broker:6379
  LOOKALIKE_S3_URL: http://minio:9000
  LOOKALIKE_S3_ACCESS_KEY: ${S3_ACCESS_KEY:?run `make .env` to generate the secrets}
  LOOKALIKE_S3_SECRET_KEY: ${S3_SECRET_KEY:?run `make .env` to generate the secrets}

x-volumes:
  - &models models:/var/cache/lookalike
  - &weights ${LOOKALIKE_WEIGHTS:-/dev/null}:/weights:ro
  # At the path that it has on the host, so that a path means the same inside and outside.
  - &photos
    type: bind
    source: ${PHOTOS:-/dev/null}
    target: ${PHOTOS:-/photos}
    read_only: ${PHOTOS_READ_ONLY:-true}
  # Only to see how much room their disks have left.
  - &redis-disk redis:/stores/redis:ro
  - &objects-disk objects:/stores/objects:ro

x-logging: &logging
  driver: local

x-lookalike: &lookalike
  build:
    context: .
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  group_add: ["${PHOTOS_GROUP:-10001}"]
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
  volumes: [*models, *weights, *photos, *redis-disk, *objects-disk]
  depends_on:
    <<: *stores
    model: { condition: service_completed_successfully }

x-probe: &probe
  interval: 10s
  timeout: 20s
  start_period: 5m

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
      PHOTOS: ${PHOTOS:-}
    ports: ["127.0.0.1:8420:8420"]
    volumes: [*photos, *redis-disk, *objects-disk]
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
    environment: *model-settings
    volumes: [*models, *weights]

  redis:
    <<: *redis
    command: >-
      redis-server --requirepass ${REDIS_PASSWORD} --save "" --maxmemory-policy noeviction
      --appendonly yes --appendfsync always
    entrypoint: [sh, /mend-log, docker-entrypoint.sh]
    volumes: ["redis:/data", "./infra/mend-log:/mend-log:ro"]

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
      MINIO_API_DELETE_CLEANUP_INTERVAL: 5s
    volumes: ["objects:/data"]
    healthcheck:
      <<: *probe
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/live"]

volumes:
  models:
  objects:
  redis:
