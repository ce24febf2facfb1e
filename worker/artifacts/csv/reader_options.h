/* reader_options.h: csvReader's properties, checked and parsed. */
#pragma once
#include "worker/artifacts/columns.h"
#include "worker/artifacts/csv/scanner.h"

typedef struct {
    const char *file, *encoding, *null;
    Columns columns; /* or none */
    bool header;
    uint64_t skip_lines;
    char decimal_separator; /* or 0 */
    CsvDialect dialect;
    bool delimiter_given; /* if not, the file's first lines decide */
} CsvOptions;

/* Gives a property's text or its table's default; else NULL. */
typedef const char *(*CsvPropertyGetter)(void *source, const char *name);

/* The options lend the properties' text. Fails with batch.config. */
bool csv_options_parse(CsvPropertyGetter get, void *source, CsvOptions *options, GError **error);
void csv_options_clear(CsvOptions *options);
