/* reader_options.h: csvReader's properties, checked and parsed. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/columns.h"
#include "worker/artifacts/csv/scanner.h"

typedef struct {
    const char *null;
    Columns columns; /* or none */
    bool header;
    uint64_t skip_lines;
    char decimal_separator; /* or 0 */
    CsvDialect dialect;
    bool delimiter_given; /* if not, the file's first lines decide */
} CsvOptions;

/* The options lend the properties' text. Fails with batch.config. */
bool csv_options_parse(BatchContext *ctx, CsvOptions *options, GError **error);
void csv_options_clear(CsvOptions *options);
