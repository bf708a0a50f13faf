# Keeps the store in a bucket, so that no volume is shared. With these lines in .env:
#
#   COMPOSE_FILE=docker-compose.yml:docker/bucket.yml
#   SHAPEYARD_STORE=s3://BUCKET/PREFIX
#   AWS_ACCESS_KEY_ID=...
#   AWS_SECRET_ACCESS_KEY=...
#   AWS_REGION=... or AWS_ENDPOINT_URL=...
x-bucket: &bucket
  SHAPEYARD_STORE: "${SHAPEYARD_STORE:?put SHAPEYARD_STORE=s3://BUCKET/PREFIX in .env}"
  # Each is passed on only if it is set.
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_REGION:
  AWS_ENDPOINT_URL:
  AWS_EC2_METADATA_DISABLED:
  SHAPEYARD_CACHE_GB:

services:
  worker:
    environment: *bucket
    # A volume of each container's own, for its kernels and its copies of the bucket's files.
    volumes: !override
      - /cache

  client:
    environment: *bucket
    volumes: !override
      - cache:/cache
      - ${SHAPEYARD_FOLDER:-.}:/data
