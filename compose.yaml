# The official scoring run. docs/compose.md has the settings.
#
#   docker compose up --build --abort-on-container-exit --exit-code-from grader
#   docker compose run --rm --no-deps --entrypoint cat grader /result/result.json
#   docker compose down --volumes

x-build: &build
  context: .
  args:
    RUST_IMAGE: ${ARH_RUST_IMAGE:-rust:1.95-slim-bookworm}
    RUNTIME_IMAGE: ${ARH_RUNTIME_IMAGE:-debian:bookworm-slim}
    # Passed on only where they are set. They reach the downloads, and no running container.
    ARH_ZIG_MIRROR:
    http_proxy:
    https_proxy:
    HTTPS_PROXY:
    all_proxy:
    ALL_PROXY:
    no_proxy:
    NO_PROXY:

# Docker's default seccomp profile stays on: arh's sandbox needs no privilege.
x-confined: &confined
  platform: linux/amd64
  networks: [exchange]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  cpus: ${ARH_CPUS:-2}
  pids_limit: 64

# Each memory limit is the program's cap, plus the corpus, the archive and the programs, which are held in memory.
services:
  worker:
    <<: *confined
    build:
      <<: *build
      dockerfile: dockerfile.worker
    mem_limit: ${ARH_WORKER_MEMORY:-7g}
    memswap_limit: ${ARH_WORKER_MEMORY:-7g}

  grader:
    <<: *confined
    build:
      <<: *build
      dockerfile: dockerfile.grader
    mem_limit: ${ARH_GRADER_MEMORY:-4g}
    memswap_limit: ${ARH_GRADER_MEMORY:-4g}
    # The grader does its own waiting, so that a worker that is never ready still ends in a result.
    depends_on: [worker]
    command: [--keep-files]
    environment:
      WORKER_URL: http://worker:8080
      AR_STARTUP_TIMEOUT_S:
    volumes:
      - ${ARH_EVAL:-no-eval}:/eval:ro
      - result:/result

networks:
  exchange:
    internal: true

volumes:
  no-eval:
  result:
