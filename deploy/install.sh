#!/bin/sh
# Installs or updates a prefix that every user of this machine can serve from. Run it as the prefix's owner.
#
#   deploy/install.sh BINARY [PREFIX]
set -eu

binary=$(realpath -- "${1:?usage: install.sh BINARY [PREFIX]}")
export LATHE_PREFIX="${2:-/opt/lathe}"

"$binary" deploy install --artifact "$binary"
"$LATHE_PREFIX/bin/lathe" deploy render-mcp >/dev/null
"$LATHE_PREFIX/bin/lathe" deploy verify-identity --mcp-json "$LATHE_PREFIX/mcp/lathe.mcp.json"
echo "next: each user runs $LATHE_PREFIX/bin/lathe setup"
