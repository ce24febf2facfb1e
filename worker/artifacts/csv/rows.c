#include "worker/artifacts/csv/rows.h"

#include <string.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/value_parse.h"

#define QUOTE_HINT                                                                                                   \
    "\nhint: A quote inside a quoted field is written twice. If quotes mean nothing in this file, set the property " \
    "\"quote\" to none."

void csv_rows_start(CsvRows *rows, Input *input, const CsvDialect *dialect)
{
    rows->input = input;
    rows->dialect = *dialect;
    rows->quote = dialect->quote ? (uint8_t)dialect->quote : -1;
    rows->delimiter_size = strlen(dialect->delimiter);
    rows->separators_end = rows->ahead.separators;
}

void csv_rows_clear(CsvRows *rows)
{
    g_free(rows->lists.separators);
    g_free(rows->lists.oddities);
    g_free(rows->fields);
    *rows = (CsvRows){0};
}

static void make_list_room(CsvRows *rows, size_t blocks)
{
    size_t room = (blocks + 1) * CSV_BLOCK;
    if (room <= rows->list_room)
        return;
    rows->list_room = room;
    g_free(rows->lists.separators);
    g_free(rows->lists.oddities);
    rows->lists = (CsvOffsets){g_new(uint32_t, room), g_new(uint32_t, room)};
}

/* Lists the separators of the window's whole rows. The line feed that follows the window ends an input's last row. */
static void scan_window(CsvRows *rows)
{
    const Input *input = rows->input;
    size_t size = input->end - input->next, blocks = size / CSV_BLOCK + 1;
    make_list_room(rows, blocks);
    CsvScanner scanner = csv_scanner(&rows->dialect);
    CsvOffsets ends = rows->ahead = rows->lists;
    rows->base = input->next;
    csv_scan_offsets(&scanner, rows->base, blocks, &ends);
    if (scanner.carry.quoted && input->exhausted)
        *ends.separators++ = (uint32_t)size;
    *ends.oddities = UINT32_MAX;

    /* A CR in the window's last byte may be half of a CRLF. */
    size_t known = input->exhausted ? size + !is_line_end(input->end[-1]) + scanner.carry.quoted % 2
                                    : size - (size > 0 && input->end[-1] == '\r');
    const uint32_t *end = ends.separators;
    while (end > rows->lists.separators && (end[-1] >= known || !is_line_end(rows->base[end[-1]])))
        end--;
    rows->separators_end = end;
}

static BatchRead refuse_long_row(GError **error)
{
    fail(error, "batch.data.parse", "the row is longer than the limit of %zu MiB\nhint: Look for a quote left open.",
         MAX_RECORD_SIZE / MEBIBYTE);
    return BATCH_READ_FAILED;
}

static BatchRead find_rows(CsvRows *rows, CsvRow *row, GError **error)
{
    Input *input = rows->input;
    *row = (CsvRow){.line = input->line};
    /* Before the first scan, the window may hold whole rows already. */
    for (bool fill = !input->exhausted && input->end - input->next < 1024;; fill = true) {
        if (fill && !input_fill(input, error)) {
            row->line = 0;
            return BATCH_READ_FAILED;
        }
        if (input->exhausted && input->next == input->end)
            return BATCH_READ_END;
        scan_window(rows);
        if (rows->ahead.separators < rows->separators_end)
            return BATCH_READ_ITEM;
        if ((size_t)(input->end - input->next) > MAX_RECORD_SIZE + 1)
            return refuse_long_row(error);
    }
}

static void add_field(CsvRows *rows, CsvRow *row, CsvField field)
{
    if (row->count == rows->field_room && row->count < MAX_COLUMNS) {
        rows->field_room = MIN(2 * rows->field_room + 16, MAX_COLUMNS);
        row->fields = rows->fields = g_renew(CsvField, rows->fields, rows->field_room);
    }
    if (row->count < rows->field_room)
        rows->fields[row->count] = field;
    row->count++;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

typedef enum { FIELD_SOUND, FIELD_UNCLOSED, FIELD_OVERRUN } FieldFlaw;

static FieldFlaw unwrap_field(const CsvDialect *dialect, const char *at, const char *end, CsvField *field)
{
    while (dialect->trim && at < end && is_blank(*at))
        at++;
    bool quoted = at < end && dialect->quote && *at == dialect->quote;
    while ((dialect->trim || quoted) && at < end && is_blank(end[-1]))
        end--;
    *field = (CsvField){at + quoted, (uint32_t)(end - at - quoted), quoted, false};
    if (!quoted)
        return FIELD_SOUND;
    for (at++; (at = memchr(at, dialect->quote, end - at)); at += 2) {
        if (at + 1 == end) {
            field->size--;
            return FIELD_SOUND;
        }
        if (at[1] != dialect->quote) {
            field->size = (uint32_t)(at - field->data);
            return FIELD_OVERRUN;
        }
        field->escaped = true;
    }
    return FIELD_UNCLOSED;
}

static uint64_t count_line_ends(const char *text, size_t size)
{
    uint64_t count = 0;
    for (const char *at = text; at < text + size; at++)
        count += (*at == '\r') | ((*at == '\n') & (at[-1] != '\r'));
    return count;
}

/* A quote that is left open takes the rows after it into its field. To skip that would lose them without a word. */
static BatchRead refuse_quoting(FieldFlaw flaw, CsvRow *row, GError **error)
{
    while (row->raw.size > 0 && is_line_end(row->raw.data[row->raw.size - 1]))
        row->raw.size--;
    size_t first_line = 0;
    while (first_line < row->raw.size && !is_line_end(row->raw.data[first_line]))
        first_line++;
    if (first_line == row->raw.size) {
        fail(error, "batch.data.parse", "field %zu %s" QUOTE_HINT, row->count + 1,
             flaw == FIELD_UNCLOSED ? "opens a quote that is never closed" : "has text after its closing quote");
        return BATCH_READ_BAD;
    }
    fail(error, "batch.data.parse",
         "field %zu opens a quote that is not properly closed, and would swallow the lines up to %" G_GUINT64_FORMAT
             QUOTE_HINT,
         row->count + 1, row->line + count_line_ends(row->raw.data, row->raw.size));
    row->raw.size = first_line;
    return BATCH_READ_FAILED;
}

static BatchRead split_row(CsvRows *rows, const uint32_t *separator, const uint32_t *oddity, CsvRow *row,
                           GError **error)
{
    const char *row_end = row->raw.data + row->raw.size;
    for (const char *at = row->raw.data; at <= row_end; at = rows->base + *separator++ + 1) {
        const char *end = rows->base + *separator;
        bool odd = *oddity <= *separator || rows->delimiter_size > 1; /* the scanner sees only its last byte */
        while (*oddity <= *separator)
            oddity++;
        if (end < row_end && rows->delimiter_size > 1)
            end -= rows->delimiter_size - 1;
        if (rows->delimiter_size == 0 && at == end)
            continue;
        CsvField field = csv_plain_field(rows->quote, at, end);
        FieldFlaw flaw = odd ? unwrap_field(&rows->dialect, at, end, &field) : FIELD_SOUND;
        if (flaw != FIELD_SOUND)
            return refuse_quoting(flaw, row, error);
        add_field(rows, row, field);
    }
    return BATCH_READ_ITEM;
}

/* Consumes a row or a comment, and tells whether it is UTF-8. */
static bool pass_row(CsvRows *rows, CsvRow *row)
{
    Input *input = rows->input;
    const char *end;
    do
        end = rows->base + *rows->ahead.separators++;
    while (!is_line_end(*end));
    *row = (CsvRow){.raw = {input->next, end - input->next}, .line = input->line++, .fields = rows->fields};
    /* Each line end in quotes is an oddity. */
    for (; *rows->ahead.oddities <= rows->ahead.separators[-1]; rows->ahead.oddities++) {
        const char *odd = rows->base + *rows->ahead.oddities;
        input->line += odd < end && is_line_end(*odd);
    }
    bool is_text = input_is_text(input, end);
    input->next = after_line_end(input, end);
    return is_text;
}

BatchRead csv_rows_next(CsvRows *rows, CsvRow *row, GError **error)
{
    const char *comment = rows->dialect.comment;
    CsvOffsets first;
    BatchRead result;
    bool is_text;
    do {
        if (rows->ahead.separators == rows->separators_end && (result = find_rows(rows, row, error)) != BATCH_READ_ITEM)
            return result;
        first = rows->ahead;
        is_text = pass_row(rows, row);
    } while (*comment && strncmp(row->raw.data, comment, strlen(comment)) == 0);
    if (row->raw.size > MAX_RECORD_SIZE) {
        row->raw.size = 0;
        return refuse_long_row(error);
    }
    result = split_row(rows, first.separators, first.oddities, row, error);
    if (result != BATCH_READ_ITEM || is_text)
        return result;
    input_fail_encoding(rows->input, row->raw, error);
    return BATCH_READ_BAD;
}

size_t csv_rows_peek_plain(const CsvRows *rows, size_t width, BatchItem *items, size_t count)
{
    const uint32_t *separator = rows->ahead.separators, *last = rows->separators_end;
    if (separator == last || rows->delimiter_size != 1)
        return 0;
    Input *input = rows->input;
    const char *base = rows->base, *start = input->next, *name = input->name, delimiter = rows->dialect.delimiter[0];
    const char *valid_end = input->next < input->checked ? input->checked : input_check_text(input);
    size_t limit = MIN((size_t)(valid_end - base), *rows->ahead.oddities);
    int64_t line = (int64_t)input->line;
    BatchItem *item = items;
    for (; item < items + count && separator < last; item++) {
        const uint32_t *ending = separator;
        while (base[*ending] == delimiter)
            ending++;
        separator += width;
        if (G_UNLIKELY(ending + 1 != separator || *ending >= limit || csv_may_be_blank(start, delimiter)))
            break;
        const char *end = base + *ending;
        item->file = name;
        item->line = line++;
        item->raw.data = start;
        item->raw.size = (size_t)(end - start);
        start = end + 1 + (memcmp(end, "\r\n", 2) == 0);
    }
    return (size_t)(item - items);
}

void csv_rows_pass_plain(CsvRows *rows, size_t width, size_t count)
{
    rows->ahead.separators += width * count;
    rows->input->line += count;
    rows->input->next = after_line_end(rows->input, rows->base + rows->ahead.separators[-1]);
}

BatchBytes csv_field_text(const CsvRows *rows, const CsvField *field)
{
    if (!field->escaped)
        return (BatchBytes){field->data, field->size};
    char *text = input_alloc(rows->input, field->size), *out = text;
    const char *at = field->data, *end = at + field->size;
    for (const char *quote; at < end && (quote = memchr(at, rows->dialect.quote, (size_t)(end - at))); at = quote + 2)
        out = mempcpy(out, at, (size_t)(quote + 1 - at));
    out = mempcpy(out, at, (size_t)(MAX(end, at) - at));
    return (BatchBytes){text, (size_t)(out - text)};
}

bool csv_row_is_blank(const CsvRow *row, bool despite_delimiters)
{
    if (row->count > (despite_delimiters ? MAX_COLUMNS : 1))
        return false;
    for (size_t i = 0; i < row->count; i++)
        if (row->fields[i].quoted || text_trim((BatchBytes){row->fields[i].data, row->fields[i].size}).size > 0)
            return row->raw.size == 1 && *row->raw.data == DOS_END_OF_FILE;
    return true;
}
