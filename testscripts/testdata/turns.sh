#!/bin/sh
# A stand-in agent. It saves its nth prompt as $WORK/out/turns/n, then does what $WORK/turn.sh says, with $n set.
mkdir -p "$WORK/out/turns"
n=$(($(ls "$WORK/out/turns" | wc -l) + 1))
cat >"$WORK/out/prompt.$$" && mv "$WORK/out/prompt.$$" "$WORK/out/turns/$n"

fail() { echo "$1" >&2; exit 1; }
# hold stays in the turn until the scenario makes the file $WORK/out/go.
hold() { touch "$WORK/out/holding"; until [ -e "$WORK/out/go" ]; do sleep 0.05; done; }

. "$WORK/turn.sh"
