#!/bin/sh
# Prints a month's spending by category, largest first.
awk -F, 'NR > 1 { sum[$2] += $3 } END { for (c in sum) printf "%.2f %s\n", sum[c], c }' "$1" | sort -rn
