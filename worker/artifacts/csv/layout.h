/* layout.h: what the top of a file says about its rows. Every partition reads it afresh, and finds the same. */
#pragma once
#include "worker/artifacts/csv/reader_options.h"
#include "worker/artifacts/csv/rows.h"

typedef struct {
    CsvDialect dialect;
    const Columns *columns; /* those given, or `found` */
    Columns found;
    size_t *fields;      /* for each column, the index of its field */
    size_t width;        /* how many fields a row has */
    bool padded;         /* the header has empty fields after those, so rows may too */
    bool terminated;     /* most rows have: each field is followed by a delimiter */
    uint64_t hash;       /* of the dialect and the header */
    uint64_t title_rows; /* passed over, above the header */
    uint64_t header_line;
} CsvLayout;

/* Goes from the top of the input to its first row of data. The options are lent. Clear the layout after a failure too.
 */
bool csv_layout_read(CsvLayout *layout, const CsvOptions *options, Input *input, GError **error);
void csv_layout_clear(CsvLayout *layout);

/* Whether the row has the layout's fields, and at most empty ones after them. */
bool csv_layout_fits(const CsvLayout *layout, const CsvRow *row);
