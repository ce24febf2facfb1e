/* sqlReader: a query's rows in the order of a key, a page at a time. */
#include "common/collections.h"
#include "common/value.h"
#include "common/value_text.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/sql/paging.h"
#include "worker/artifacts/sql/queries.h"

enum { LARGEST_PAGE = 1000000, LONGEST_QUOTE = 100 };

typedef struct {
    SqlQueries *queries;
    char *query;
    SqlPaging paging;
    size_t fetch_size;
    GArray *arguments; /* of BatchValue: the query's own, then the last key twice */
    bool sought_nulls;

    /* The page, whose rows are those of `queries`. */
    const BatchSchema *schema; /* of an item */
    uint32_t *key_fields;
    size_t next, end;
    bool is_final;

    const BatchValue *latest; /* the row read last, until its key is in `last_key` */
    BatchValue last_key;      /* a record, or null at the start */
    Arena last_key_arena;
} Reader;

/* Checking a page */

static bool find_key_field(Reader *reader, uint32_t part, GError **error)
{
    const char *name = reader->paging.key->names[part];
    for (uint32_t i = 0; i < reader->schema->count; i++) {
        if (sql_names_equal(reader->paging.syntax, reader->schema->names[i], name)) {
            reader->key_fields[part] = i;
            return true;
        }
    }
    return fail(error, "batch.sql", "it has no column \"%s\"", name);
}

static bool learn_columns(Reader *reader, const BatchSchema *page, GError **error)
{
    reader->schema = batch_schema(page->names, page->count - SQL_PAGE_EXTRAS);
    for (uint32_t i = 0; i < reader->schema->count; i++)
        if (batch_schema_find(reader->schema, page->names[i]) != (int)i)
            return fail(error, "batch.sql", "it has two columns named \"%s\"\nhint: Rename one with AS.",
                        page->names[i]);
    for (uint32_t part = 0; part < reader->paging.key->count; part++)
        if (!find_key_field(reader, part, error))
            return false;
    return true;
}

static bool check_not_null(const Reader *reader, uint32_t part, const BatchValue *value, GError **error)
{
    return value->type != BATCH_NULL ||
           fail(error, "batch.sql",
                "the key column \"%s\" is null in a row\nhint: Choose a key that every row has, or leave such rows "
                "out of the query.",
                reader->paging.key->names[part]);
}

static bool fail_duplicate(const Reader *reader, const BatchValue *row, GError **error)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (uint32_t part = 0; part < reader->paging.key->count; part++) {
        g_autoptr(GString) value = g_string_new(NULL);
        value_append_text(value, &row[reader->key_fields[part]]);
        g_autofree char *shown = g_utf8_make_valid(value->str, (gssize)MIN(value->len, LONGEST_QUOTE));
        g_string_append_printf(key, "%s\"%s\" = %s", part ? " and " : "", reader->paging.key->names[part], shown);
    }
    return fail(error, "batch.sql",
                "more than one row has %s\nhint: Add columns to the property \"key\" until it is unique.", key->str);
}

static int64_t extra_of(const Reader *reader, size_t index, int extra)
{
    return sql_rows_at(&reader->queries->rows, index)[reader->schema->count + extra].as.integer;
}

static bool check_keys(const Reader *reader, const SqlRows *rows, GError **error)
{
    for (size_t i = 0; i < rows->count; i++) {
        const BatchValue *row = sql_rows_at(rows, i);
        for (uint32_t part = 0; part < reader->paging.key->count; part++)
            if (!check_not_null(reader, part, &row[reader->key_fields[part]], error))
                return false;
        if (i > 0 && extra_of(reader, i, SQL_PAGE_RANK) == extra_of(reader, i - 1, SQL_PAGE_RANK))
            return fail_duplicate(reader, row, error);
    }
    return true;
}

/* Fetching */

static bool run(Reader *reader, const char *text, size_t argument_count, GError **error)
{
    return sql_queries_run(reader->queries, text, (const void *)reader->arguments->data, argument_count, error);
}

/* No comparison with a null holds, so the pages could pass over such a row unseen. */
static bool seek_nulls(Reader *reader, GError **error)
{
    g_autofree char *text = sql_null_key_text(&reader->paging);
    if (!run(reader, text, reader->paging.parameter_count, error))
        return false;
    const SqlRows *rows = &reader->queries->rows;
    for (uint32_t part = 0; rows->count > 0 && part < reader->paging.key->count; part++)
        if (!check_not_null(reader, part, &sql_rows_at(rows, 0)[part], error))
            return false;
    reader->sought_nulls = true;
    return true;
}

static void save_last_key(Reader *reader)
{
    if (!reader->latest)
        return;
    Arena *arena = &reader->last_key_arena;
    arena_reset(arena);
    BatchValue key = value_list(arena, reader->paging.key->count);
    key.type = BATCH_RECORD;
    key.as.many.schema = reader->paging.key;
    for (uint32_t part = 0; part < key.length; part++)
        key.as.many.values[part] = value_copy(arena, &reader->latest[reader->key_fields[part]]);
    reader->last_key = key;
    reader->latest = NULL;
}

/* Pages overlap by a row at each end, so that every row is compared with both its neighbours before it is given out. */
static bool fetch_page(Reader *reader, GError **error)
{
    save_last_key(reader);
    bool resumes = reader->last_key.type != BATCH_NULL;
    g_array_set_size(reader->arguments, (guint)reader->paging.parameter_count);
    for (int copy = 0; resumes && copy < 2; copy++)
        g_array_append_vals(reader->arguments, reader->last_key.as.many.values, reader->last_key.length);

    size_t limit = resumes + reader->fetch_size + 1;
    g_autofree char *text = sql_page_text(&reader->paging, resumes, limit);
    if (!run(reader, text, reader->arguments->len, error))
        return false;
    const SqlRows *rows = &reader->queries->rows;
    if (rows->count > 0 && !(learn_columns(reader, rows->schema, error) && check_keys(reader, rows, error)))
        return false;
    reader->is_final = rows->count < limit;
    reader->next = rows->count > 0 && extra_of(reader, 0, SQL_PAGE_IS_LAST);
    reader->end = rows->count - !reader->is_final;
    return true;
}

/* The artifact */

/* Raises the error, and frees it. */
static bool report(const Reader *reader, BatchContext *ctx, GError *error)
{
    g_prefix_error(&error, "the query with the key \"%s\": ", batch_property(ctx, "key"));
    sql_database_blame(reader->queries->database, &error);
    builtin_fail(ctx, error);
    g_error_free(error);
    return false;
}

static bool open_reader(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position)
{
    Reader *reader = self;
    if (position->type != BATCH_NULL &&
        (position->type != BATCH_RECORD || position->as.many.schema != reader->paging.key))
        return batch_fail(ctx, "batch.config",
                          "the step's checkpoint was made by another reader\nhint: Put that one back; or remove what "
                          "was written, and launch with --new.");
    arena_reset(&reader->last_key_arena);
    reader->last_key = value_copy(&reader->last_key_arena, position);
    reader->latest = NULL;
    reader->next = reader->end = 0;
    reader->is_final = false;
    GError *error = NULL;
    return reader->sought_nulls || seek_nulls(reader, &error) || report(reader, ctx, error);
}

static BatchRead read_item(void *self, BatchContext *ctx, BatchItem *item)
{
    Reader *reader = self;
    GError *error = NULL;
    if (reader->next == reader->end && !reader->is_final && !fetch_page(reader, &error)) {
        report(reader, ctx, error);
        return BATCH_READ_FAILED;
    }
    if (reader->next == reader->end)
        return BATCH_READ_END;
    reader->latest = sql_rows_at(&reader->queries->rows, reader->next++);
    sql_record_in_chunk(ctx, reader->schema, reader->latest, &item->value);
    return BATCH_READ_ITEM;
}

static bool tell_position(void *self, BatchContext *ctx, BatchValue *position)
{
    Reader *reader = self;
    save_last_key(reader);
    *position = reader->last_key;
    return true;
}

static bool close_reader(void *self, BatchContext *ctx)
{
    sql_queries_disconnect(((Reader *)self)->queries);
    return true;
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
    g_auto(GStrv) names = g_strsplit(batch_property(ctx, "key"), ",", 0);
    for (char **name = names; *name; name++)
        if (!*g_strstrip(*name))
            return fail(error, "batch.config", "the property \"key\" of sqlReader has an empty name in it");
    reader->paging.key = batch_schema((const char *const *)names, g_strv_length(names));
    reader->key_fields = g_new0(uint32_t, reader->paging.key->count);
    g_autofree char *joined = g_strjoinv(", ", names);
    batch_declare(ctx, BATCH_SOURCE, "key", joined);
    return true;
}

static bool read_query(Reader *reader, BatchContext *ctx, GError **error)
{
    const SqlSyntax *syntax = reader->paging.syntax;
    g_autofree char *text = sql_without_ending(syntax, batch_property(ctx, "query"));
    if (!sql_is_query(syntax, text))
        return fail(error, "batch.config", "the query of sqlReader must be a SELECT");
    batch_declare(ctx, BATCH_SOURCE, "query", text);

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    reader->paging.query = reader->query = sql_replace_names(syntax, text, names);
    reader->paging.parameter_count = names->len;
    FOR_EACH (char, name, names) {
        g_autofree char *property = g_strconcat("param.", name, NULL);
        const char *given = batch_property(ctx, property);
        if (!given)
            return fail(error, "batch.config", "the query of sqlReader has :%s, but the property \"%s\" has no value",
                        name, property);
        batch_declare(ctx, BATCH_SOURCE, property, given);
        BatchValue value = value_of_string(given);
        g_array_append_val(reader->arguments, value);
    }
    return true;
}

static bool configure(Reader *reader, BatchContext *ctx, GError **error)
{
    reader->queries = sql_queries_new(batch_property(ctx, "url"), false, error);
    if (!reader->queries)
        return false;
    batch_declare(ctx, BATCH_SOURCE, "url", reader->queries->database->address);
    reader->paging.syntax = &reader->queries->database->driver->syntax;
    return read_fetch_size(reader, ctx, error) && read_key(reader, ctx, error) && read_query(reader, ctx, error);
}

static void destroy(void *self)
{
    Reader *reader = self;
    g_clear_pointer(&reader->queries, sql_queries_free);
    g_free(reader->query);
    g_free(reader->key_fields);
    g_array_unref(reader->arguments);
    arena_clear(&reader->last_key_arena);
    g_free(reader);
}

static void *create(BatchContext *ctx)
{
    g_autoptr(GError) error = NULL;
    Reader *reader = g_new0(Reader, 1);
    reader->arguments = g_array_new(false, false, sizeof(BatchValue));
    if (configure(reader, ctx, &error))
        return reader;
    builtin_fail(ctx, error);
    destroy(reader);
    return NULL;
}

const BatchArtifact sql_reader = {
    .size = sizeof(BatchArtifact),
    .name = "sqlReader",
    .properties = sql_reader_properties,
    .create = create,
    .destroy = destroy,
    .reader = &(const BatchReader){.open = open_reader,
                                   .read = read_item,
                                   .position = tell_position,
                                   .close = close_reader,
                                   .independent = true},
};
