#include "worker/artifacts/sql/key.h"

#include <math.h>

#include "common/error.h"
#include "common/value.h"
#include "common/value_text.h"

enum { LONGEST_QUOTE = 100 };

static bool fail_no_column(const SqlRows *rows, const char *name, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < rows->width; i++)
        g_string_append_printf(all, "%s%s", i ? ", " : "", rows->headings[i].name);
    return fail(
        error, "batch.sql",
        "it has no column \"%s\"\nhint: The key names columns of the result, with no table before them. They are: %s.",
        name, all->str);
}

bool sql_key_find(const SqlQuery *query, const SqlRows *rows, uint32_t *columns, GError **error)
{
    for (uint32_t part = 0; part < query->key->count; part++) {
        const char *name = query->key->names[part];
        uint32_t column = 0;
        while (column < rows->width && !sql_names_equal(query->syntax, rows->headings[column].name, name))
            column++;
        if (column == rows->width)
            return fail_no_column(rows, name, error);
        columns[part] = column;
    }
    return true;
}

BatchValue sql_key_of(const SqlQuery *query, const uint32_t *columns, const BatchValue *row, BatchValue *room)
{
    for (uint32_t part = 0; part < query->key->count; part++)
        room[part] = row[columns[part]];
    return (BatchValue){.type = BATCH_RECORD, .length = query->key->count, .as.many = {room, query->key}};
}

/* Faults */

static bool check_not_null(const SqlQuery *query, const BatchValue *key, GError **error)
{
    for (uint32_t part = 0; part < query->key->count; part++)
        if (key[part].type == BATCH_NULL)
            return fail(error, "batch.sql",
                        "the key column \"%s\" is null in a row\nhint: Choose a key that every row has, leave such "
                        "rows out of the query, or give them a value with COALESCE.",
                        query->key->names[part]);
    return true;
}

static bool fail_duplicate(const SqlQuery *query, const BatchValue *key, GError **error)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (uint32_t part = 0; part < query->key->count; part++) {
        g_autoptr(GString) value = g_string_new(NULL);
        value_append_text(value, &key[part]);
        g_autofree char *shown = g_utf8_make_valid(value->str, (gssize)MIN(value->len, LONGEST_QUOTE));
        g_string_append_printf(words, "%s\"%s\" = %s", part ? " and " : "", query->key->names[part], shown);
    }
    return fail(error, "batch.sql",
                "more than one row has %s\nhint: Add columns to the property \"key\" until it is unique.", words->str);
}

/* Comparing neighbours */

typedef enum { DIFFERENT, ALIKE, SAME } Likeness;

static uint32_t trimmed_length(const BatchValue *text)
{
    uint32_t length = text->length;
    while (length > 0 && text->as.text[length - 1] == ' ')
        length--;
    return length;
}

static Likeness compare_values(const BatchValue *left, const BatchValue *right, bool opaque)
{
    if (left->type == BATCH_INT && right->type == BATCH_INT)
        return left->as.integer == right->as.integer ? SAME : DIFFERENT;
    if (left->type == right->type && value_equal(left, right))
        return SAME;
    if (opaque || left->type != right->type)
        return ALIKE;
    if (left->type == BATCH_FLOAT)
        return islessgreater(left->as.real, right->as.real) ? DIFFERENT : ALIKE;
    if (left->type != BATCH_TEXT)
        return DIFFERENT;
    uint32_t length = trimmed_length(left);
    return length == trimmed_length(right) && g_ascii_strncasecmp(left->as.text, right->as.text, length) == 0
               ? ALIKE
               : DIFFERENT;
}

bool sql_key_check_rows(const SqlQuery *query, const uint32_t *columns, const BatchValue *before, const SqlRows *rows,
                        bool *doubtful, GError **error)
{
    uint32_t parts = query->key->count;
    g_autofree BatchValue *room = g_new(BatchValue, 2 * (size_t)parts);
    const BatchValue *previous = before->type == BATCH_NULL ? NULL : before->as.many.values;
    for (size_t i = 0; i < rows->count; i++) {
        const BatchValue *key = sql_key_of(query, columns, sql_rows_at(rows, i), room + i % 2 * parts).as.many.values;
        if (!check_not_null(query, key, error))
            return false;
        Likeness likeness = previous ? SAME : DIFFERENT;
        for (uint32_t part = 0; part < parts && likeness != DIFFERENT; part++) {
            Likeness found = compare_values(&previous[part], &key[part], rows->headings[columns[part]].opaque);
            likeness = MIN(likeness, found);
        }
        if (likeness == SAME)
            return fail_duplicate(query, key, error);
        *doubtful |= likeness == ALIKE;
        previous = key;
    }
    return true;
}

/* Asking the database */

bool sql_key_ask(SqlQueries *queries, const SqlQuery *query, SqlQuestion question, const SqlSlice *slice, SqlRows *rows,
                 GError **error)
{
    g_auto(SqlWrapped) wrapped = sql_query_wrap(query, question, slice);
    return sql_queries_run(queries, wrapped.text, (const void *)wrapped.arguments->data, wrapped.arguments->len, rows,
                           error);
}

bool sql_key_is_wasteful(SqlQueries *queries, const SqlQuery *query, const SqlSlice *slice, const SqlRows *rows,
                         bool *wasteful, GError **error)
{
    g_auto(SqlWrapped) wrapped = sql_query_wrap(query, SQL_ROWS, slice);
    SqlRequest request = sql_request_of(wrapped.text, wrapped.arguments);
    return queries->database->driver->cursors->is_wasteful(queries->connection, &request, rows, wasteful, error);
}

bool sql_key_seek_nulls(SqlQueries *queries, const SqlQuery *query, GError **error)
{
    g_auto(SqlRows) rows = {0};
    return sql_key_ask(queries, query, SQL_NULL_KEY, &(SqlSlice){0}, &rows, error) &&
           (rows.count == 0 || check_not_null(query, rows.values, error));
}

bool sql_key_seek_ties(SqlQueries *queries, const SqlQuery *query, const SqlSlice *slice, GError **error)
{
    g_auto(SqlRows) rows = {0};
    return sql_key_ask(queries, query, SQL_TIED_KEY, slice, &rows, error) &&
           (rows.count == 0 || fail_duplicate(query, rows.values, error));
}
