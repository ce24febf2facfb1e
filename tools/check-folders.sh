#!/bin/sh
# Fails if a source file includes a header that its folder may not use. docs/architecture.md gives the reasons.
set -eu
cd "$(dirname "$0")/.."
status=0

# only FOLDER PATTERN: its files include no header of ours but those that match.
only() {
    if grep -rn --include='*.[ch]' '^#include "' "$1" | grep -vE "#include \"($2)"; then
        echo "Those lines of $1/ reach outside what it may use: $2" >&2
        status=1
    fi
}

only common 'common/|proto/'
only jsl 'jsl/|common/'
only coordinator 'coordinator/|jsl/|common/'
only worker 'worker/|jsl/|common/'
only worker/artifacts 'worker/artifacts/|common/'
only batchctl 'batchctl/|jsl/|common/|worker/artifacts/(catalog|batchyard)\.h'

if grep -rln --include='*.[ch]' '^#include <hiredis' common jsl coordinator worker batchctl |
    grep -vE '^coordinator/(redis|repository|store|journal)'; then
    echo "Only the coordinator's repository may know Redis." >&2
    status=1
fi
exit $status
