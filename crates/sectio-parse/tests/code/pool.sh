#!/bin/sh
. ./net.sh
source "$HOME/slots.sh"

# Waits.
acquire() {
  cat <<TEXT
not_a_function() {
}
TEXT
  take --now
}

function pool::close { :; }

if [ -n "$FAST" ]; then
  in-subshell() (
    cd /
  )
fi
