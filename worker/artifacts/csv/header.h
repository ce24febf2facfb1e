/* header.h: the names in a header row, and the columns that they stand for. */
#pragma once
#include "worker/artifacts/columns.h"
#include "worker/artifacts/csv/rows.h"

#define CSV_NO_FIELD SIZE_MAX

/* The row's fields as strings, less the empty ones at its end. */
GPtrArray *csv_header_names(const CsvRows *rows, const CsvRow *row);

/* Gives each column the index of its name, or CSV_NO_FIELD, and returns how many have one. A name that is spelled just
 * so wins over one in another case or spacing. `doubtful` gets a column that two names fit equally well, or NULL. */
size_t csv_header_match(const GPtrArray *names, const Columns *columns, size_t *fields, const Column **doubtful);

/* A text column for each of `count` fields. One with no name is "column1", "column2"... by its place. */
bool csv_header_columns(const GPtrArray *names, size_t count, Columns *columns, GError **error);
