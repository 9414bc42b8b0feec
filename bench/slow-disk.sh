#!/usr/bin/env bash
# Runs a command with a delay added to each sync that it, or any process that it starts, makes.
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "usage: $0 DELAY COMMAND..., as in: $0 2ms go run ./bench -w grant" >&2
  exit 2
fi
syncs=fsync,fdatasync
# The filter lets every other system call run at full speed. Detached, strace leaves the command its pid.
exec strace --daemonize=pgroup --follow-forks --seccomp-bpf --quiet=all --status=none --signal=none \
  --trace=$syncs --inject="$syncs:delay_exit=$1" -- "${@:2}"
