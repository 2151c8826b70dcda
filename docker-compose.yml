# export FIEDLER_API_KEYS=$(openssl rand -hex 32)
# docker compose up --build --scale worker=2
name: fiedler

x-fiedler: &fiedler
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  # Any other FIEDLER_* setting goes in this file.
  env_file:
    - path: fiedler.env
      required: false
  volumes:
    - files:/data
  depends_on:
    redis:
      condition: service_healthy

services:
  api:
    <<: *fiedler
    command: [fiedler, api]
    environment:
      FIEDLER_REDIS_URL: redis://redis:6379
      FIEDLER_API_KEYS: ${FIEDLER_API_KEYS:?set it to the output of openssl rand -hex 32}
    ports:
      # Keys travel in clear, so other machines should come through a proxy with TLS.
      - ${FIEDLER_PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import os, urllib3;
          port = os.environ.get('FIEDLER_PORT', 8000);
          assert urllib3.request('GET', f'http://127.0.0.1:{port}/healthz').status == 200
      interval: 10s
      timeout: 5s
      start_period: 5m

  worker:
    <<: *fiedler
    command: [fiedler, worker]
    # Jobs under one host name share its cores, and all of these are on one machine.
    hostname: workers
    environment:
      FIEDLER_REDIS_URL: redis://redis:6379
    healthcheck:
      test: [CMD, fiedler, worker, --check]
      interval: 30s
      timeout: 10s
      start_period: 5m

  redis:
    image: redis:8
    command:
      [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    restart: unless-stopped
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      timeout: 2s
      start_period: 1m

volumes:
  files:
  redis:
