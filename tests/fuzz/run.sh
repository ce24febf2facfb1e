#!/bin/sh
# run.sh PROGRAM [OPTION]...
# Runs one fuzz target with libFuzzer's options, in a folder beside it that keeps its corpus, log and findings.
set -eu

program=$(realpath "$1")
shift
target=${program##*/fuzz_}
folder=$program.work
python3 "$(dirname "$0")/seeds.py" "$target" "$folder"
cd "$folder"

# GLib's warnings are our bugs, and its own allocator would hide leaks.
export G_DEBUG=fatal-warnings G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1
if "$program" -dict=words -max_len=4096 -timeout=60 -rss_limit_mb=4096 -malloc_limit_mb=512 "$@" corpus >log 2>&1; then
    echo "ok $target: $(grep '^Done' log)"
else
    grep -v '^#[0-9]\|NEW_FUNC\|fuzzer::\|# Uses:' log | tail -n 80
    echo "FAILED $target: the input and the whole log are in $folder"
    exit 1
fi
