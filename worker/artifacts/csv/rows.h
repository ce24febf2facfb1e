/* rows.h: an input's text as rows of fields. Comments are left out. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/csv/scanner.h"
#include "worker/artifacts/file/input.h"

typedef struct {
    const char *data; /* in the window, without the enclosing quotes and any trimmed spaces */
    uint32_t size;
    bool quoted;
    bool escaped; /* it holds doubled quotes: see csv_field_text() */
} CsvField;

typedef struct {
    BatchBytes raw; /* without its line end */
    uint64_t line;
    const CsvField *fields; /* no more than MAX_COLUMNS, whatever the count */
    size_t count;
} CsvRow;

/* All zeros is ready for csv_rows_start(). */
typedef struct {
    Input *input;
    CsvDialect dialect;
    size_t delimiter_size;
    int quote; /* no byte's value, if there is none */
    /* The window's whole rows, as offsets from `base`. */
    const char *base;
    CsvOffsets lists, ahead;
    const uint32_t *separators_end;
    size_t list_room;
    CsvField *fields;
    size_t field_room;
} CsvRows;

/* Call it again whenever anything else has moved the input, which must stand at the start of a row. */
void csv_rows_start(CsvRows *rows, Input *input, const CsvDialect *dialect);
void csv_rows_clear(CsvRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsvRows, csv_rows_clear)

/* A bad row has its line and raw text too, but no fields. The fields last until the next call. */
BatchRead csv_rows_next(CsvRows *rows, CsvRow *row, GError **error);

/* The field with its doubled quotes made single. It lasts as long as text lent from the window. */
BatchBytes csv_field_text(const CsvRows *rows, const CsvField *field);

/* Whether the row has only white space, and delimiters if they are to count as nothing. */
bool csv_row_is_blank(const CsvRow *row, bool despite_delimiters);

static inline bool csv_field_is_empty(const CsvField *field)
{
    return field->size == 0 && !field->quoted;
}

/* A field with no oddities. */
static inline CsvField csv_plain_field(int quote, const char *at, const char *end)
{
    bool quoted = (uint8_t)*at == quote;
    return (CsvField){at + quoted, (uint32_t)(end - at) - 2 * quoted, quoted, false};
}

/* Most rows show in their first byte that they are not blank. */
static inline bool csv_may_be_blank(const char *row, char delimiter)
{
    const uint8_t first = *row, no_break_space = 0xc2;
    return first <= ' ' || first == no_break_space || *row == delimiter;
}

/* A short cut to csv_rows_next(), for the rows of that width that are at hand, sound, not blank and without oddities.
 * A row that is too long is the first in its window, and so never at hand.
 *
 * It sets the places of up to `count` items, and returns how many, but consumes nothing. Their fields end at the
 * offsets from `ahead.separators` on. */
size_t csv_rows_peek_plain(const CsvRows *rows, size_t width, BatchItem *items, size_t count);

/* Consumes so many of those rows, at least one. */
void csv_rows_pass_plain(CsvRows *rows, size_t width, size_t count);
