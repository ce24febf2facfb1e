/* sqlReader: the artifact. */
#include <stdatomic.h>

#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/sql/scan.h"
#include "worker/artifacts/sql/settings.h"
#include "worker/artifacts/sql/shape.h"
#include "worker/artifacts/sql/split.h"

enum { LARGEST_PAGE = 1000000 };

typedef struct {
    BatchContext *ctx;
    SqlDatabase *database;
    SqlQuery query;
    SqlShape shape;
    size_t fetch_size;
    SqlScan *scan;
    atomic_bool closing;
    /* For a split, which a stop does not cut short. */
    bool splitting;
    Grouping *grouping;
    Arena ranges;
} Reader;

/* Raises the error, and frees it. */
static bool report(const Reader *reader, GError *error)
{
    if (reader->query.key)
        g_prefix_error(&error, "the query with the key \"%s\": ", batch_property(reader->ctx, "key"));
    else
        g_prefix_error(&error, "the query: ");
    sql_database_blame(reader->database, &error);
    builtin_fail(reader->ctx, error);
    g_error_free(error);
    return false;
}

/* Reading */

static bool is_cancelled(void *self)
{
    Reader *reader = self;
    return reader->closing || (!reader->splitting && batch_stopping(reader->ctx));
}

static void end_scan(Reader *reader)
{
    reader->closing = true;
    g_clear_pointer(&reader->scan, sql_scan_free);
    reader->closing = false;
}

static bool start_scan(Reader *reader, const BatchValue *range, const BatchValue *position, GError **error)
{
    SqlFeed *feed = sql_feed_new(reader->database, &reader->query, reader->fetch_size, error);
    if (!feed)
        return false;
    reader->scan = sql_scan_new(feed, &reader->query);
    return sql_scan_start(reader->scan, range, position, error) &&
           sql_shape_match(&reader->shape, reader->query.syntax, sql_scan_schema(reader->scan), error);
}

static bool open_reader(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position)
{
    GError *error = NULL;
    return start_scan(self, range, position, &error) || report(self, error);
}

static BatchRead read_item(void *self, BatchContext *ctx, BatchItem *item)
{
    Reader *reader = self;
    GError *error = NULL;
    const BatchValue *row = NULL;
    if (sql_scan_next(reader->scan, &row, &error) && (!row || sql_shape_row(&reader->shape, ctx, row, item, &error)))
        return row ? BATCH_READ_ITEM : BATCH_READ_END;
    report(reader, error);
    return row ? BATCH_READ_BAD : BATCH_READ_FAILED;
}

static void unread(void *self)
{
    sql_scan_back(((Reader *)self)->scan);
}

static bool tell_position(void *self, BatchContext *ctx, BatchValue *position)
{
    *position = sql_scan_position(((Reader *)self)->scan);
    return true;
}

static const BatchSchema *tell_fields(void *self)
{
    return sql_shape_fields(&((Reader *)self)->shape);
}

static bool close_reader(void *self, BatchContext *ctx)
{
    end_scan(self);
    return true;
}

/* Splitting */

static bool scan_one_group(Reader *reader, uint64_t *passed, GError **error)
{
    grouping_reset(reader->grouping);
    for (bool in_group = false;; ++*passed) {
        const BatchValue *row = NULL;
        if (!sql_scan_next(reader->scan, &row, error) || !row)
            return !*error;
        BatchItem item = {0};
        batch_mark(reader->ctx);
        bool begins = sql_shape_row(&reader->shape, reader->ctx, row, &item, NULL) &&
                      grouping_step(reader->grouping, &item.value);
        batch_rewind(reader->ctx);
        if (begins && in_group) {
            sql_scan_back(reader->scan);
            return true;
        }
        in_group |= begins;
    }
}

static bool pass_group(void *self, SqlSlice *rest, uint64_t *passed, GError **error)
{
    Reader *reader = self;
    BatchValue keys[] = {rest->after, rest->through};
    BatchValue range = {.type = BATCH_LIST, .length = G_N_ELEMENTS(keys), .as.many.values = keys};
    bool found = start_scan(reader, &range, &(BatchValue){0}, error) &&
                 picks_check(&reader->grouping->picks, tell_fields(reader), error) &&
                 scan_one_group(reader, passed, error);
    if (found) {
        BatchValue key = sql_scan_position(reader->scan);
        rest->after = value_copy(&reader->ranges, &key);
    }
    end_scan(reader);
    return found;
}

static bool split_by_key(Reader *reader, BatchSplit *split, const RowBounds *bounds, GError **error)
{
    reader->splitting = true;
    g_autoptr(SqlFeed) feed = sql_feed_new(reader->database, &reader->query, reader->fetch_size, error);
    if (!feed)
        return false;
    if (!sql_feed_is_keyed(feed))
        return fail(
            error, "batch.config",
            "autoMapper can split only a SELECT that has the property \"key\", and no cursor\nhint: Set \"key\" to "
            "columns that are unique together, or take the mapper out.");
    reader->grouping = bounds->grouping;
    SqlSplitter splitter = {sql_feed_queries(feed), &reader->query, &reader->ranges,
                            bounds->grouping ? pass_group : NULL, reader};
    return sql_split(&splitter, bounds, split, error);
}

/* Ranges of keys hold whatever has happened to the rows, so a restart keeps its plan as it is. */
static bool split_input(void *self, BatchContext *ctx, BatchSplit *split, const RowBounds *bounds)
{
    if (split->count > 0)
        return true;
    split->count = 1;
    split->shares = memset(batch_alloc(ctx, sizeof(BatchShare)), 0, sizeof(BatchShare));
    GError *error = NULL;
    return split_by_key(self, split, bounds, &error) || report(self, error);
}

/* Properties */

static bool read_fetch_size(Reader *reader, BatchContext *ctx, GError **error)
{
    int64_t size = batch_property_count(ctx, "fetch-size", 0);
    reader->fetch_size = (size_t)size;
    return (size >= 1 && size <= LARGEST_PAGE) ||
           fail(error, "batch.config", "the property \"fetch-size\" of sqlReader must be from 1 to %d", LARGEST_PAGE);
}

static bool read_key(Reader *reader, BatchContext *ctx, GError **error)
{
    if (!batch_property(ctx, "key"))
        return true;
    g_auto(GStrv) names = g_strsplit(batch_property(ctx, "key"), ",", 0);
    for (char **name = names; *name; name++)
        if (!*g_strstrip(*name))
            return fail(error, "batch.config", "the property \"key\" of sqlReader has an empty name in it");
    reader->query.key = batch_schema((const char *const *)names, g_strv_length(names));
    g_autofree char *joined = g_strjoinv(", ", names);
    batch_declare(ctx, BATCH_SOURCE, "key", joined);
    return true;
}

/* Rows come in the key's order, which would tear apart groups that the query's own order keeps together. */
static bool put_groups_before_key(SqlQuery *query, BatchContext *ctx, GError **error)
{
    g_autofree char *ordering = sql_first_ordering(query->syntax, query->text);
    if (!query->key || !batch_property(ctx, "group-by") || !ordering ||
        g_ascii_strcasecmp(ordering, query->key->names[0]) == 0)
        return true;
    g_auto(Columns) groups = {0};
    if (!columns_parse(batch_property(ctx, "group-by"), &groups, error))
        return false;
    size_t leading = 0;
    while (leading < query->key->count && batch_schema_find(groups.schema, query->key->names[leading]) >= 0)
        leading++;
    if (leading == groups.count)
        return true;
    const BatchSchema *key = groups.schema;
    for (uint32_t i = 0; i < query->key->count; i++)
        if (batch_schema_find(key, query->key->names[i]) < 0)
            key = batch_schema_with(key, query->key->names[i]);
    query->key = key;
    return true;
}

static bool read_columns(Reader *reader, BatchContext *ctx, GError **error)
{
    const char *list = batch_property(ctx, "columns");
    if (!list)
        return true;
    if (!columns_parse(list, &reader->shape.columns, error))
        return false;
    g_autofree char *described = columns_describe(&reader->shape.columns);
    batch_declare(ctx, BATCH_SOURCE, "columns", described);
    return true;
}

static bool read_query(Reader *reader, BatchContext *ctx, GError **error)
{
    SqlQuery *query = &reader->query;
    g_autofree char *given = sql_text_of(ctx, "query", query->syntax, SQL_BARE_MAY_BE_NAME, error);
    if (!given)
        return false;
    g_autofree char *text = sql_without_ending(query->syntax, given);
    bool calls = reader->database->driver->cursors->is_indirect &&
                 sql_starts_with(query->syntax, text, (const char *const[]){"CALL", NULL});
    if (!calls && !sql_is_query(query->syntax, text))
        return fail(error, "batch.config", "the query of sqlReader must be a SELECT, or in PostgreSQL a CALL");
    g_autofree char *declared = sql_without_ending(query->syntax, batch_property(ctx, "query"));
    batch_declare(ctx, BATCH_SOURCE, "query", declared);
    query->text = sql_bind_parameters(ctx, query->syntax, text, true, query->arguments, error);
    return query->text;
}

static bool configure(Reader *reader, BatchContext *ctx, GError **error)
{
    SqlDatabase *database = reader->database = sql_database_of(ctx, "sqlReader", error);
    if (!database)
        return false;
    database->patient = true;
    database->cancelled = is_cancelled;
    database->asker = reader;
    batch_declare(ctx, BATCH_SOURCE, "url", database->address);
    reader->query.syntax = &database->driver->syntax;
    return read_fetch_size(reader, ctx, error) && read_key(reader, ctx, error) && read_columns(reader, ctx, error) &&
           read_query(reader, ctx, error) && put_groups_before_key(&reader->query, ctx, error);
}

static void free_reader(void *self)
{
    Reader *reader = self;
    end_scan(reader);
    g_clear_pointer(&reader->database, sql_database_free);
    g_free(reader->query.text);
    g_array_unref(reader->query.arguments);
    sql_shape_clear(&reader->shape);
    arena_clear(&reader->ranges);
    g_free(reader);
}

static void *create(BatchContext *ctx)
{
    static const RowSource source = {.open = open_reader,
                                     .read = read_item,
                                     .position = tell_position,
                                     .close = close_reader,
                                     .free = free_reader,
                                     .unread = unread,
                                     .split = split_input,
                                     .fields = tell_fields};
    g_autoptr(GError) error = NULL;
    Reader *reader = g_new0(Reader, 1);
    reader->ctx = ctx;
    reader->query.arguments = g_array_new(false, false, sizeof(BatchValue));
    if (configure(reader, ctx, &error))
        return rows_new(ctx, &source, reader);
    builtin_fail(ctx, error);
    free_reader(reader);
    return NULL;
}

const BatchArtifact sql_reader = {
    .size = sizeof(BatchArtifact),
    .name = "sqlReader",
    .properties = sql_reader_properties,
    .create = create,
    .destroy = rows_free,
    .reader = &rows_splitting_reader,
};
