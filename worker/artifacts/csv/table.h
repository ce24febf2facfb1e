/* table.h: a delimited file as typed records. It is all of csvReader but its ties to the engine. */
#pragma once
#include "common/value_parse.h"
#include "worker/artifacts/csv/layout.h"

typedef struct {
    CsvOptions options;
    Input input;
    CsvLayout layout; /* once it is open */
    CsvRows rows;
    Notation notation;
    BatchBytes null;
} CsvTable;

/* Opens nothing. */
CsvTable *csv_table_new(CsvPropertyGetter get, void *source, GError **error);
void csv_table_free(CsvTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvTable, csv_table_free)

/* It may be called again, to go back. input_position() gives positions. */
bool csv_table_open(CsvTable *table, const BatchValue *range, const BatchValue *position, GError **error);

/* Sets one value for each of the layout's columns, and the item's place. */
BatchRead csv_table_read(CsvTable *table, BatchValue *values, BatchItem *item, GError **error);

bool csv_table_split(CsvTable *table, BatchSplit *split, Arena *arena, GError **error);
