# docker compose -f docker-compose.yml -f infra/compose.gpu.yml up --detach --build
services:
  extractor:
    build:
      target: gpu
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
