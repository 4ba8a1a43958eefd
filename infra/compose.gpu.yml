# docker compose -f docker-compose.yml -f infra/compose.gpu.yml up --detach --build
# The model is built for the device that `model` sees, so it gets the same as those that run it.
x-gpu: &gpu
  build:
    target: gpu
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: 1, capabilities: [gpu] }

services:
  model: *gpu
  extractor: *gpu
  clusterer: *gpu
  searcher: *gpu
