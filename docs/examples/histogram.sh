#!/usr/bin/env bash
# Prints a histogram of a float column in bins of 5, and draws it: od, awk and gnuplot.
# Usage: ./histogram.sh mnt/Events/MET_pt.f32 met.svg
set -euo pipefail
export LC_ALL=C # decimal points

# Without -v, od prints a * for repeated lines.
table=$(od -v -A n -t f4 -w4 "$1" | awk '
  $1 + 0 >= 0 && $1 + 0 < 100 { count[int($1 / 5)]++ }
  END { for (bin = 0; bin < 20; bin++) print 5 * bin, count[bin] + 0 }')
echo "$table"
gnuplot -e "set terminal svg; plot '-' using (\$1 + 2.5):2 with boxes notitle" <<<"$table" >"$2"
