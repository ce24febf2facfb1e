#include "worker/artifacts/csv/layout.h"

#include <string.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/text_cursor.h"
#include "worker/artifacts/csv/header.h"

enum { MOST_TITLE_ROWS = 100, SAMPLE_ROWS = 20, SAMPLE_SIZE = 1024 * 1024, NAMES_SHOWN = 300 };

typedef struct {
    CsvLayout *layout;
    const CsvOptions *options;
    Input *input;
    CsvRows rows;
    InputPlace top;         /* below any skipped lines */
    const char *delimiters; /* to choose from; NULL if the layout has its own */
    InputPlace first_bad;   /* of the rows that the last trial passed over; line 0 if there were none */
} Survey;

/* How well a delimiter suits the file. */
typedef struct {
    size_t score;
    InputPlace place; /* of the header, or of the row most like one */
    uint64_t title_rows;
    size_t cut_numbers; /* of the rows scored, those in which each delimiter stands between two digits */
} Trial;

static void go_to(Survey *survey, InputPlace place, const CsvDialect *dialect)
{
    input_seek(survey->input, place);
    csv_rows_start(&survey->rows, survey->input, dialect);
}

/* A sample has an end, or a quote left open near the top would have every partition read far ahead, several times. */
static void start_sample(Survey *survey, const CsvDialect *dialect)
{
    input_seek_within(survey->input, survey->top, survey->top.offset + SAMPLE_SIZE);
    csv_rows_start(&survey->rows, survey->input, dialect);
    survey->first_bad.line = 0;
}

/* The next row that is not blank, and the place from which it is the next. */
static BatchRead next_row(Survey *survey, CsvRow *row, InputPlace *place, GError **error)
{
    BatchRead result;
    do {
        *place = input_place(survey->input);
        result = csv_rows_next(&survey->rows, row, error);
    } while (result == BATCH_READ_ITEM && csv_row_is_blank(row, survey->options->header));
    return result;
}

/* The same, of the few sound rows that are enough to judge by. What is wrong with others is said when they are read. */
static bool next_sample(Survey *survey, size_t *rows_left, CsvRow *row, InputPlace *place)
{
    while (*rows_left > 0) {
        --*rows_left;
        BatchRead result = next_row(survey, row, place, NULL);
        if (result != BATCH_READ_BAD)
            return result == BATCH_READ_ITEM;
        if (!survey->first_bad.line)
            survey->first_bad = *place;
    }
    return false;
}

/* Excel's way to name the delimiter: a first line such as sep=; */
static char announced_delimiter(const Input *input)
{
    TextCursor cursor = {input->next, input->end};
    bool quoted = cursor_take(&cursor, "\"");
    if (!cursor_take(&cursor, "sep=") || !(g_ascii_ispunct(cursor_peek(&cursor)) || cursor_peek(&cursor) == '\t'))
        return 0;
    char delimiter = *cursor.at++;
    if (quoted && !cursor_take(&cursor, "\""))
        return 0;
    while (cursor_peek(&cursor) == delimiter)
        cursor.at++;
    return (char)(is_line_end(*cursor.at) ? delimiter : 0);
}

static bool skip_top_lines(Survey *survey, GError **error)
{
    Input *input = survey->input;
    if (!input_want(input, 1024, error))
        return false;
    char announced = announced_delimiter(input);
    if (announced && announced != survey->layout->dialect.quote && survey->delimiters) {
        survey->layout->dialect.delimiter[0] = announced;
        survey->delimiters = NULL;
    }
    csv_rows_start(&survey->rows, input, &(CsvDialect){.delimiter = ","});
    BatchRead result = BATCH_READ_ITEM;
    while (input->line <= MAX(survey->options->skip_lines, announced != 0) && result != BATCH_READ_END) {
        g_autoptr(GError) cause = NULL;
        CsvRow row;
        if ((result = csv_rows_next(&survey->rows, &row, &cause)) == BATCH_READ_FAILED) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return input_fail_at(survey->input, row.line, error);
        }
    }
    survey->top = input_place(input);
    return true;
}

/* Scores the columns that one row names. */
static Trial try_named_columns(Survey *survey)
{
    const Columns *columns = &survey->options->columns;
    Trial best = {.place = survey->top};
    CsvRow row;
    InputPlace place;
    for (size_t left = MOST_TITLE_ROWS + 1; best.score < columns->count && next_sample(survey, &left, &row, &place);) {
        g_autoptr(GPtrArray) names = csv_header_names(&survey->rows, &row);
        const Column *doubtful;
        size_t score =
            columns_match(columns, (const char *const *)names->pdata, names->len, survey->layout->fields, &doubtful);
        if (score > best.score)
            best = (Trial){score, place, MOST_TITLE_ROWS - left, 0};
    }
    /* The header may be a row that cannot be read, and then that is the error to give. */
    if (best.score == 0 && survey->first_bad.line)
        best.place = survey->first_bad;
    return best;
}

static bool has_only_empty_fields_after(const CsvRow *row, size_t width)
{
    for (size_t i = width; i < row->count; i++)
        if (i >= MAX_COLUMNS || !csv_field_is_empty(&row->fields[i]))
            return false;
    return row->count >= width;
}

static bool cuts_only_numbers(const CsvRow *row)
{
    for (size_t i = 1; i < MIN(row->count, MAX_COLUMNS); i++) {
        const char *after = row->fields[i].data;
        if (!g_ascii_isdigit(after[0]) || !g_ascii_isdigit(after[-2]))
            return false;
    }
    return row->count > 1;
}

/* Scores the rows that have a field for each column; or with no columns, as many as the first, if that has several. */
static Trial try_counted_columns(Survey *survey)
{
    const size_t given = survey->options->columns.count;
    Trial trial = {.place = survey->top};
    CsvRow row;
    InputPlace place;
    for (size_t left = SAMPLE_ROWS, width = given; next_sample(survey, &left, &row, &place);) {
        width = width ? width : row.count;
        if ((given || width > 1) && has_only_empty_fields_after(&row, width)) {
            trial.score++;
            trial.cut_numbers += cuts_only_numbers(&row);
        }
    }
    return trial;
}

static Trial try_dialect(Survey *survey, const CsvDialect *dialect)
{
    start_sample(survey, dialect);
    return survey->options->header && survey->options->columns.count ? try_named_columns(survey)
                                                                     : try_counted_columns(survey);
}

static bool refuse_to_choose(const Survey *survey, char other, GError **error)
{
    fail(error, "batch.data.parse",
         "the fields may be divided by commas, or by %s with commas inside numbers\nhint: Set the property "
         "\"delimiter\".",
         other == ';'   ? "semicolons"
         : other == '|' ? "bars"
                        : "tabs");
    return input_fail_at(survey->input, survey->top.line, error);
}

/* The comma keeps the file unless another delimiter suits it better. */
static bool choose_delimiter(Survey *survey, Trial *best, GError **error)
{
    CsvDialect dialect = survey->layout->dialect;
    const CsvOptions *options = survey->options;
    *best = try_dialect(survey, &dialect);
    bool settled = options->header && best->score && best->score == options->columns.count && !best->title_rows;
    for (const char *other = settled ? NULL : survey->delimiters; other && *other; other++) {
        dialect.delimiter[0] = *other;
        Trial trial = *other == dialect.quote ? (Trial){0} : try_dialect(survey, &dialect);
        bool level = trial.score > 0 && trial.score == best->score;
        if (level && best->cut_numbers == best->score && survey->layout->dialect.delimiter[0] == ',')
            return refuse_to_choose(survey, *other, error);
        if (trial.score > best->score || (level && trial.title_rows < best->title_rows)) {
            *best = trial;
            survey->layout->dialect = dialect;
        }
    }
    return true;
}

static bool match_header(Survey *survey, const CsvRow *row, const GPtrArray *names, GError **error)
{
    const Columns *columns = &survey->options->columns;
    const Column *doubtful;
    if (columns_match(columns, (const char *const *)names->pdata, names->len, survey->layout->fields, &doubtful) ==
        columns->count)
        return !doubtful || fail(error, "batch.data.parse",
                                 "the header names \"%s\" twice\nhint: Rename one, or read by position with the "
                                 "properties \"header\" and \"skip-lines\".",
                                 doubtful->name);
    size_t missing = 0;
    while (survey->layout->fields[missing] != COLUMN_UNMATCHED)
        missing++;
    g_autofree char *shown = g_utf8_make_valid(row->raw.data, (gssize)MIN(row->raw.size, NAMES_SHOWN));
    return fail(error, "batch.data.parse",
                "the header has no column \"%s\"; it reads: %s%s\nhint: Check the properties \"columns\" and "
                "\"delimiter\". If the file has no header, set \"header\" to false.",
                columns->items[missing].name, shown, row->raw.size > NAMES_SHOWN ? "..." : "");
}

static bool take_header(Survey *survey, const CsvRow *row, GError **error)
{
    CsvLayout *layout = survey->layout;
    g_autoptr(GPtrArray) names = csv_header_names(&survey->rows, row);
    layout->width = names->len;
    layout->padded = row->count > names->len;
    layout->header_line = row->line;
    layout->hash = hash_bytes(row->raw.data, row->raw.size);
    if (survey->options->columns.count)
        return match_header(survey, row, names, error);
    return csv_header_columns(names, names->len, &layout->found, error);
}

/* Reads the header, or with none looks at the first row for its width. */
static bool read_first_row(Survey *survey, GError **error)
{
    CsvLayout *layout = survey->layout;
    CsvRow row;
    InputPlace place;
    BatchRead result = next_row(survey, &row, &place, error);
    if (result == BATCH_READ_END)
        return csv_header_columns(NULL, 0, &layout->found, error);
    if (result != BATCH_READ_ITEM)
        return input_fail_at(survey->input, row.line, error);
    if (row.count > MAX_COLUMNS) {
        fail(error, "batch.data.parse", "the row has more than the limit of %d fields", MAX_COLUMNS);
        return input_fail_at(survey->input, row.line, error);
    }
    if (survey->options->header)
        return take_header(survey, &row, error) || input_fail_at(survey->input, row.line, error);
    layout->hash = layout->width = row.count;
    go_to(survey, survey->top, &layout->dialect);
    return csv_header_columns(NULL, row.count, &layout->found, error);
}

/* One row with an empty field too many may have a stray delimiter anywhere, so it takes most rows to show a habit. */
static bool rows_are_terminated(Survey *survey)
{
    size_t width = survey->layout->width, longer = 0, exact = 0;
    start_sample(survey, &survey->layout->dialect);
    CsvRow row;
    InputPlace place;
    for (size_t left = SAMPLE_ROWS; next_sample(survey, &left, &row, &place);) {
        exact += row.count == width;
        longer += row.count > width && has_only_empty_fields_after(&row, width);
    }
    return longer > exact;
}

static bool survey_file(Survey *survey, GError **error)
{
    CsvLayout *layout = survey->layout;
    const CsvOptions *options = survey->options;
    Trial trial;
    if (!skip_top_lines(survey, error) || !choose_delimiter(survey, &trial, error))
        return false;
    layout->title_rows = trial.title_rows;
    go_to(survey, trial.place, &layout->dialect);
    if ((options->header || !options->columns.count) && !read_first_row(survey, error))
        return false;
    if (!options->header || !options->columns.count) {
        layout->fields = g_renew(size_t, layout->fields, layout->columns->count);
        for (size_t i = 0; i < layout->columns->count; i++)
            layout->fields[i] = i;
    }
    layout->hash ^= hash_bytes(&layout->dialect, sizeof layout->dialect);
    survey->top = input_place(survey->input);
    layout->terminated = rows_are_terminated(survey);
    input_seek(survey->input, survey->top);
    return true;
}

bool csv_layout_read(CsvLayout *layout, const CsvOptions *options, Input *input, GError **error)
{
    *layout = (CsvLayout){.dialect = options->dialect,
                          .columns = options->columns.count ? &options->columns : &layout->found,
                          .fields = g_new0(size_t, options->columns.count),
                          .width = options->columns.count};
    Survey survey = {layout, options, input, .delimiters = options->delimiter_given ? NULL : ";\t|"};
    bool read = survey_file(&survey, error);
    csv_rows_clear(&survey.rows);
    return read;
}

void csv_layout_clear(CsvLayout *layout)
{
    columns_clear(&layout->found);
    g_free(layout->fields);
    *layout = (CsvLayout){0};
}

bool csv_layout_fits(const CsvLayout *layout, const CsvRow *row)
{
    if (row->count == layout->width)
        return !layout->terminated || !csv_field_is_empty(&row->fields[row->count - 1]);
    return (layout->terminated || layout->padded) && has_only_empty_fields_after(row, layout->width);
}
