# See docs/cluster.md.
#
#   echo "SHAPEYARD_REDIS_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up --build --detach --scale worker=4
#   docker compose run --rm client submit leaves/
name: shapeyard

x-shapeyard: &shapeyard
  # One image for the workers and the client, so that an upgrade leaves neither stale.
  image: shapeyard:local
  pull_policy: never
  init: true
  user: "${SHAPEYARD_UID:-1000}:${SHAPEYARD_GID:-1000}"
  environment:
    SHAPEYARD_REDIS_URL: "${SHAPEYARD_REDIS_SCHEME:-redis}://:${SHAPEYARD_REDIS_PASSWORD:?put a password in .env}@${SHAPEYARD_REDIS_ADDRESS:-redis:6379/0}"
    SHAPEYARD_STORE: /store
  depends_on:
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:8
    user: redis
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: "${SHAPEYARD_REDIS_PASSWORD:?put a password in .env}"
    # Redis gets only the password's hash, on stdin, so it is in no process list and no log.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        user default on #$$(printf %s "$$REDISCLI_AUTH" | sha256sum | cut -c 1-64) ~* &* +@all
        appendonly yes
        END
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
    volumes:
      - redis:/data

  worker:
    <<: *shapeyard
    build: .
    command: ["worker", "--name", "worker", "--concurrency", "${SHAPEYARD_CONCURRENCY:-1}"]
    restart: unless-stopped
    # Time to finish the units in hand.
    stop_grace_period: 2m
    healthcheck:
      test:
        - CMD-SHELL
        - celery -A shapeyard.workers.app inspect ping --timeout 10 --destination "worker@$$(uname -n)"
      interval: 30s
      timeout: 30s
      # The first start compiles the kernels.
      start_period: 3m
    volumes:
      - ${SHAPEYARD_SHARED:-store}:/store
      - cache:/cache

  # Any command, in the mounted folder: docker compose run --rm client status
  client:
    <<: *shapeyard
    profiles: ["client"]
    command: ["status"]
    working_dir: /data
    volumes:
      - ${SHAPEYARD_SHARED:-store}:/store
      - cache:/cache
      - ${SHAPEYARD_FOLDER:-.}:/data

volumes:
  redis:
  store:
  cache:
