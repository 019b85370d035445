#!/bin/sh
# Fails unless every row of a month's file is date,category,amount.
awk -F, '
  NR > 1 && (NF != 3 || $3 !~ /^[0-9]+\.[0-9][0-9]$/) { print FILENAME ": bad row " NR; bad = 1 }
  END { if (bad) exit 1; print FILENAME ": " NR - 1 " rows, all valid" }
' "$1"
