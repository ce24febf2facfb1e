#!/bin/sh
# watch-sanitizers.sh COMMAND...
# Runs the command, and fails if a sanitizer reports on any process under it. A test may not notice by itself: an
# executor's death can look like the failure that it was waiting for, and daemons' exit codes reach nobody.
set -eu

reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT

# GCC's UBSan heeds log_path beside ASan only if both are linked in, as the Makefile has them.
export ASAN_OPTIONS="log_path=$reports/report:log_exe_name=1:handle_abort=1:detect_stack_use_after_return=1"
# Up to GCC 13 it may misjudge a thread-local block of a library that is loaded late, and the leak check then crashes.
ASAN_OPTIONS="$ASAN_OPTIONS:intercept_tls_get_addr=0"
export UBSAN_OPTIONS="log_path=$reports/report:print_stacktrace=1"
# Older GLibs keep small blocks in pools, which hide them from ASan.
export G_SLICE=always-malloc

status=0
"$@" || status=$?

# A process that is killed during its leak check leaves a note too, which is no finding.
for report in "$reports"/*; do
    if grep -qsE 'ERROR: [A-Za-z]+Sanitizer|runtime error:' "$report"; then
        printf '\n%s:\n' "${report##*/}" >&2
        cat "$report" >&2
        status=1
    fi
done
exit $status
