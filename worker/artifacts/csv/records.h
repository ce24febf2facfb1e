/* records.h: rows as typed records. */
#pragma once
#include "common/value_parse.h"
#include "worker/artifacts/csv/layout.h"

typedef struct {
    CsvOptions options;
    CsvLayout layout; /* of the open file */
    CsvRows rows;
    Notation notation;
    BatchBytes null;
    size_t sound_rows; /* since the last bad field */
} CsvTable;

/* A FileFormat's read and read_many, for a CsvTable. */
BatchRead csv_read_record(void *self, Input *input, BatchContext *ctx, BatchItem *item, GError **error);
size_t csv_read_records(void *self, BatchContext *ctx, BatchItem *items, size_t count);
