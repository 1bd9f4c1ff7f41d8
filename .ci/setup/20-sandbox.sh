# shellcheck shell=bash
# Podman and bubblewrap, and a small root file system for images.
apt-get install -y -qq --no-install-recommends podman runc uidmap bubblewrap busybox-static >/dev/null
