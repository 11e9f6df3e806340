# A server, PostgreSQL and runners. docs/fleet.md has the settings.
#
#   export ARH_CHALLENGE=$HOME/challenge ARH_USER=$(id -u):$(id -g) ARH_DATABASE_PASSWORD=...
#   docker compose -f deploy/compose.yaml up --build --detach

name: arh-fleet

# Docker's default seccomp profile stays on: arh's sandbox needs no privilege.
x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-arh: &arh
  <<: *confined
  build:
    context: ..
    dockerfile: deploy/dockerfile
    args:
      RUST_IMAGE: ${ARH_RUST_IMAGE:-rust:1.95-slim-bookworm}
      RUNTIME_IMAGE: ${ARH_RUNTIME_IMAGE:-debian:bookworm-slim}
      BINARY_IMAGE: ${ARH_BINARY_IMAGE:-built}
  platform: linux/amd64
  user: ${ARH_USER:-1000:1000}
  read_only: true
  tmpfs: [/tmp]
  environment:
    ARH_DATABASE_URL: postgres://arh@postgres/arh
    PGPASSWORD: &password ${ARH_DATABASE_PASSWORD:?choose a password for the database}
    # These are passed on if they are set.
    ARH_PUBLIC_URL:
    ARH_LOG:
  depends_on:
    postgres: { condition: service_healthy }

services:
  postgres:
    <<: *confined
    image: ${ARH_POSTGRES_IMAGE:-postgres:17-bookworm}
    user: postgres
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: arh
      POSTGRES_PASSWORD: *password
    # Over TCP, because the image's first start has a passing server on the socket alone.
    healthcheck:
      test: [CMD, pg_isready, --quiet, --host=127.0.0.1, --username=arh]
      interval: 2s
      retries: 60
    volumes:
      - history:/var/lib/postgresql/data

  server:
    <<: *arh
    # The server cannot see from inside that its port is on the host's loopback, where it must check names.
    command: [serve, --listen, "0.0.0.0:8000", --published-on, "${ARH_LISTEN:-127.0.0.1:8000}"]
    ports: ["${ARH_LISTEN:-127.0.0.1:8000}:8000"]
    # Writable, so that the history in .arh/ can be marked as moved.
    volumes:
      - ${ARH_CHALLENGE:?name the challenge's folder by its absolute path}:/challenge

  runner:
    <<: *arh
    command: [runner, --jobs, "1"]
    deploy:
      replicas: ${ARH_RUNNERS:-2}
    # The compressor's cap, plus the corpus, the archive and the programs, which are held in memory.
    mem_limit: ${ARH_RUNNER_MEMORY:-7g}
    memswap_limit: ${ARH_RUNNER_MEMORY:-7g}
    # Time to finish the job in hand.
    stop_grace_period: 1h
    volumes:
      - ${ARH_CHALLENGE}:/challenge:ro
      - cache:/cache

volumes:
  cache:
  history:
