#!/bin/sh
# Sums up a report in one line.
awk 'NR == 1 { top = $2 } { all += $1 } END { printf "Spent %.2f, most of it on %s\n", all, top }' "$1"
