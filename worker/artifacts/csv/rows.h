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

/* A field with no oddities. Where there is no quote, `quote` is no byte's value. */
static inline CsvField csv_plain_field(const char *at, const char *end, int quote)
{
    bool quoted = (uint8_t)*at == quote;
    return (CsvField){at + quoted, (uint32_t)(end - at) - 2 * quoted, quoted, false};
}

static inline int csv_rows_quote(const CsvRows *rows)
{
    return rows->dialect.quote ? (uint8_t)rows->dialect.quote : -1;
}

/* A short cut to csv_rows_next(), for a row that is at hand, sound and without oddities. It leaves any other. A row
 * that is too long is the first in its window, and so never at hand. */
static inline bool csv_rows_next_plain(CsvRows *rows, CsvRow *row)
{
    Input *input = rows->input;
    uint32_t *separator = rows->ahead.separators;
    if (G_UNLIKELY(separator == rows->separators_end || rows->delimiter_size != 1))
        return false;
    const char *base = rows->base, *start = input->next, *at = start, *end;
    CsvField *field = rows->fields, *fields_end = field + rows->field_room;
    const int quote = csv_rows_quote(rows);
    do {
        if (G_UNLIKELY(field == fields_end))
            return false;
        end = base + *separator++;
        *field++ = csv_plain_field(at, end, quote);
        at = end + 1;
    } while (!is_line_end(*end));
    if (G_UNLIKELY(*rows->ahead.oddities <= separator[-1] || !input_is_text(input, end)))
        return false;
    *row = (CsvRow){{start, end - start}, input->line++, rows->fields, field - rows->fields};
    rows->ahead.separators = separator;
    input->next = after_line_end(input, end);
    return true;
}
