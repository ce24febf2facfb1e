#!/bin/sh
# coverage.sh BUILD FOLDER...
# Adds up the counters that the tests have left in BUILD, and fails if they reached too few of those folders' lines.
set -eu
build=$1
shift
least=90

objects=
for program in "$build"/bin/* "$build"/tests/test_*; do
    [ ! -x "$program" ] || objects="$objects -object $program"
done
llvm-profdata merge -sparse -o "$build/all.profdata" "$build"/profiles/*.profraw
# shellcheck disable=SC2086 # Two words for each program.
llvm-cov report -instr-profile "$build/all.profdata" -show-region-summary=false -show-branch-summary=false \
    "$build/bin/batchctl" $objects "$@" >"$build/report.txt"
awk -v least=$least -v report="$build/report.txt" '
    $1 == "TOTAL" { share = $NF + 0; printf "The tests reach %s of %d lines. See %s.\n", $NF, $(NF - 2), report }
    END { exit share < least }' "$build/report.txt"
