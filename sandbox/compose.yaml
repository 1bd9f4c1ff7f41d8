# Builds the image, and gives a shell in it with the sandbox's restrictions and the project read-only:
#   PROJECT=$PWD docker compose --file sandbox/compose.yaml run --rm sandbox
services:
  sandbox:
    image: localhost/lathe-sandbox
    build:
      context: .
      dockerfile: Containerfile
      args:
        BASE: ${BASE:-docker.io/library/debian:trixie-slim}
        # With no value, it comes from the environment if it is set there.
        PACKAGES:
    network_mode: none
    cap_drop: [ALL]
    security_opt: [no-new-privileges, label=disable]
    mem_limit: 4g
    memswap_limit: 4g
    pids_limit: 2048
    volumes:
      - { type: bind, source: "${PROJECT:-..}", target: /work, read_only: true }
