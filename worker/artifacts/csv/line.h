/* line.h: a row of values as a line of CSV. */
#pragma once
#include <glib.h>

#include "common/window.h"
#include "worker/artifacts/batchyard.h"

typedef struct {
    char delimiter[8]; /* one character */
    size_t delimiter_size;
    ByteVector delimiters; /* it in every byte, if it is ASCII */
    bool excel;
} CsvStyle;

/* Takes the writer's properties of those names. Fails with batch.config. */
bool csv_style_init(CsvStyle *style, const char *delimiter, const char *dialect, GError **error);

/* Returns how many values are sound. If that is fewer than `count`, the next one holds text that is not UTF-8, and the
 * line is unfinished. */
size_t csv_append_line(const CsvStyle *style, const BatchValue *values, size_t count, GString *text);

/* The same for as many of the first items as are sound records with just those fields. Returns how many that is. */
size_t csv_append_records(const CsvStyle *style, const BatchSchema *fields, const BatchItem *items, size_t count,
                          GString *text);
