/* csvReader: a CsvTable, joined to the engine. */
#include "common/path.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/csv/table.h"

enum { PROGRESS_SPACING = 4096 };

typedef struct {
    CsvTable *table;
    Arena shares;
    InputSaved position;
    uint64_t progress_due; /* at this size consumed */
    bool titles_logged;
} CsvReader;

static const char *get_property(void *ctx, const char *name)
{
    return batch_property(ctx, name);
}

/* Raises the error, and frees it. */
static bool raise_error(BatchContext *ctx, GError *error)
{
    builtin_fail(ctx, error);
    g_error_free(error);
    return false;
}

static void *reader_create(BatchContext *ctx)
{
    GError *error = NULL;
    CsvTable *table = csv_table_new(get_property, ctx, &error);
    if (!table) {
        raise_error(ctx, error);
        return NULL;
    }
    g_autofree char *path = path_resolve(table->options.file, NULL);
    g_autofree char *columns = columns_describe(&table->options.columns);
    batch_declare(ctx, BATCH_SOURCE, "file", path);
    batch_declare(ctx, BATCH_SOURCE, "columns", columns);
    CsvReader *reader = g_new0(CsvReader, 1);
    reader->table = table;
    return reader;
}

static void reader_destroy(void *self)
{
    CsvReader *reader = self;
    csv_table_free(reader->table);
    arena_clear(&reader->shares);
    g_free(reader);
}

static void log_titles(CsvReader *reader, BatchContext *ctx)
{
    const CsvTable *table = reader->table;
    uint64_t count = table->layout.title_rows;
    if (count && !reader->titles_logged)
        batch_log(ctx, "%s: passed over %" G_GUINT64_FORMAT " row%s above the header in line %" G_GUINT64_FORMAT,
                  table->options.file, count, count == 1 ? "" : "s", table->layout.header_line);
    reader->titles_logged = true;
}

static bool reader_open(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position)
{
    CsvReader *reader = self;
    GError *error = NULL;
    if (!csv_table_open(reader->table, range, position, &error))
        return raise_error(ctx, error);
    reader->progress_due = 0;
    if (range->type == BATCH_NULL || batch_attempt(ctx)->partition == 0)
        log_titles(reader, ctx);
    return true;
}

static void finish(const CsvTable *table, BatchContext *ctx)
{
    uint64_t count = table->input.blank_rows;
    if (count)
        batch_log(ctx, "%s: passed over %" G_GUINT64_FORMAT " blank row%s", table->options.file, count,
                  count == 1 ? "" : "s");
    batch_progress(ctx, 1);
}

static BatchRead reader_read(void *self, BatchContext *ctx, BatchItem *item)
{
    CsvTable *table = ((CsvReader *)self)->table;
    GError *error = NULL;
    BatchValue *values = batch_record(ctx, table->layout.columns->schema, &item->value);
    BatchRead result = csv_table_read(table, values, item, &error);
    if (G_LIKELY(result == BATCH_READ_ITEM))
        return result;
    item->value = (BatchValue){0};
    if (result == BATCH_READ_END)
        finish(table, ctx);
    else
        raise_error(ctx, error);
    return result;
}

static bool reader_position(void *self, BatchContext *ctx, BatchValue *saved)
{
    CsvReader *reader = self;
    InputPosition position = input_position(&reader->table->input);
    *saved = input_position_save(&position, &reader->position);
    if (position.size >= reader->progress_due) {
        batch_progress(ctx, input_progress(&reader->table->input));
        reader->progress_due = position.size + MIN(position.size / 64, PROGRESS_SPACING);
    }
    return true;
}

static bool reader_split(void *self, BatchContext *ctx, BatchSplit *split)
{
    CsvReader *reader = self;
    GError *error = NULL;
    return csv_table_split(reader->table, split, &reader->shares, &error) || raise_error(ctx, error);
}

/* There is no close: the file stays open until destroy, so that a rollback need not read it all again. */
const BatchArtifact csv_reader = {
    .size = sizeof(BatchArtifact),
    .name = "csvReader",
    .properties = csv_reader_properties,
    .create = reader_create,
    .destroy = reader_destroy,
    .reader = &(const BatchReader){.open = reader_open,
                                   .read = reader_read,
                                   .position = reader_position,
                                   .split = reader_split,
                                   .independent = true},
};
