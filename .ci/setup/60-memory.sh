# shellcheck shell=bash
# The server whose store `memory import` reads.
PYTHONPATH=benches python3 -B -c 'import harness; harness.pip("smart-coding-mcp==0.3.0")'
