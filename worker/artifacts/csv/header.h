/* header.h: the names in a header row, and the columns that they stand for. */
#pragma once
#include "worker/artifacts/columns.h"
#include "worker/artifacts/csv/rows.h"

/* The row's fields as strings, less the empty ones at its end. */
GPtrArray *csv_header_names(const CsvRows *rows, const CsvRow *row);

/* A text column for each of `count` fields. One with no name is "column1", "column2"... by its place. */
bool csv_header_columns(const GPtrArray *names, size_t count, Columns *columns, GError **error);
