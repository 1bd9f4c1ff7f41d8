# shellcheck shell=bash
# The renderers that exported graphs are drawn with.
apt-get install -y -qq --no-install-recommends graphviz >/dev/null
PYTHONPATH=benches python3 -B -c 'import harness; harness.npm("mermaid@11.17.2", "jsdom@26.1.0")'
