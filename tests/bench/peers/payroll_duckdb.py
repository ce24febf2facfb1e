"""The payroll job in DuckDB: payroll_duckdb.py INPUT OUTPUT THREADS."""

import sys

import duckdb

# Rounding is done on whole cents, because DuckDB rounds a DECIMAL half away from zero.
PAYROLL = """
SET threads = {threads};
CREATE MACRO half_even(hundredths) AS (hundredths + 49 + (hundredths // 100 & 1)) // 100;
CREATE MACRO money(cents) AS cents::DECIMAL(15, 0) * 0.01;
COPY (
    SELECT id, name, dept, base, money(tax) AS tax, money(bonus) AS bonus, money(cents + bonus - tax) AS net
    FROM (
        SELECT *, (base * 100)::BIGINT AS cents, half_even(cents * 27) AS tax, half_even(cents * 15) AS bonus
        FROM read_csv({source}, auto_detect = false, header = true, delim = ',', quote = '"', escape = '"',
                      columns = {{id: 'BIGINT', name: 'VARCHAR', dept: 'VARCHAR', base: 'DECIMAL(12, 2)'}})
    )
) TO {target} (FORMAT csv, HEADER);
"""


def literal(text):
    return "'" + text.replace("'", "''") + "'"


if __name__ == "__main__":
    source, target, threads = sys.argv[1:]
    duckdb.execute(PAYROLL.format(source=literal(source), target=literal(target), threads=int(threads)))
