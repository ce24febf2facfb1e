#!/bin/sh
# demo.sh FOLDER
# Runs the payroll example in a fresh FOLDER, with a history of its own there. BATCH_BIN names the programs' folder.
set -eu

rows=2000000
job=$PWD/examples/payroll/payroll.xml
PATH=$BATCH_BIN:$PATH

show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

mkdir -p "$1"
cd "$1"
unset BATCH_COORDINATOR BATCH_KEY BATCH_JSON
export BATCH_STATE="$PWD/state"
batchctl down >/dev/null 2>&1
rm -rf state payroll.db*
trap 'batchctl down >/dev/null 2>&1' EXIT

echo "Making up $rows salaries in $1/salaries.csv"
awk -v rows=$rows 'BEGIN {
    print "id,base"
    for (id = 1; id <= rows; id++) printf "%d,%d.%02d\n", id, 2000 + id * 37 % 7000, id * 13 % 100
}' >salaries.csv

show 'head -n 4 salaries.csv'
show "batchctl run $(realpath --relative-to=. "$job") input=salaries.csv"
show "sqlite3 -box payroll.db 'select id, base, tax, bonus, net from payroll where id <= 3 limit 3'"
printf '\nThe job is examples/payroll/payroll.xml. To run it yourself, see the README.md beside it.\n'
