# Lets workers on further hosts reach Redis, on one named address of this host:
#
#   SHAPEYARD_REDIS_BIND=10.0.0.5 docker compose -f docker-compose.yml -f docker/open-redis.yml up -d
services:
  redis:
    ports:
      - "${SHAPEYARD_REDIS_BIND:?name the address of this host on the private network}:6379:6379"
