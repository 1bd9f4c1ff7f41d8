# shellcheck shell=bash
# The TypeScript compiler's JavaScript API, whose definitions the outlines are checked against.
PYTHONPATH=benches python3 -B -c 'import harness; harness.npm("typescript@5.9.3")'
