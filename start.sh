#!/bin/sh
# Builds and starts the container as the owner of the mounted folder, so that the files it writes stay theirs.
# Any arguments go to `docker compose up`.
set -eu
cd "$(dirname "$0")"

fail() {
    echo "start.sh: $1" >&2
    exit 2
}

folder=${WORKSPACE_HOST_DIR:-}
if [ -z "$folder" ]; then
    [ -f .env ] || fail "copy .env.example to .env and fill it in"
    folder=$(tr -d '\r' <.env | sed -n 's/^WORKSPACE_HOST_DIR=//p' | tail -n 1 | sed "s/^[\"']\(.*\)[\"']\$/\1/")
fi
case $folder in \~/*) folder=$HOME/${folder#??} ;; esac
[ -d "$folder" ] || fail "WORKSPACE_HOST_DIR is not a folder: '$folder'"

WORKSPACE_HOST_DIR=$(CDPATH='' cd -- "$folder" && pwd -P)
# shellcheck disable=SC2012 # stat has different flags on Linux and macOS.
WORKSPACE_OWNER=$(ls -dn "$WORKSPACE_HOST_DIR" | awk 'NR == 1 { print $3 ":" $4 }')
export WORKSPACE_HOST_DIR WORKSPACE_OWNER
exec docker compose up --build --detach "$@"
