#include "worker/artifacts/sql/insert.h"

#include "common/error.h"
#include "common/suggest.h"
#include "common/value.h"

/* For one statement. More would gain little, and cost memory for each length that is prepared. */
enum { MOST_ROWS = 50, MOST_PARAMETERS = 1000 };

struct SqlInsert {
    SqlConnection *connection;
    const SqlTable *table;
    Arena arena;
    SqlSource source; /* its names are those of the columns that are written */
    const SqlColumn **columns;
    const char **names, **updated;
    /* Lists of fields. `fields` is in step with `columns`. */
    uint32_t *fields, *key_fields, *provisional_fields;
    size_t key_count, updated_count, provisional_count;
    bool loadable;
    size_t most_rows;
    SqlStatement *statements[MOST_ROWS + 1]; /* by their number of rows */
    BatchValue *parameters;
};

/* Matching fields to columns */

static bool fail_no_column(const SqlTable *table, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, table->layout.count + 1);
    for (size_t i = 0; i < table->layout.count; i++)
        names[i] = table->layout.columns[i].name;
    const char *near = suggest(name, names);
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    g_autofree char *hint =
        near ? g_strdup_printf("Did you mean \"%s\"?", near) : g_strdup_printf("Its columns are: %s.", all);
    return fail(error, "batch.sql", "%s has no column \"%s\"\nhint: %s", table->subject, name, hint);
}

static bool is_key(const SqlInsert *insert, const char *name)
{
    for (const char *const *key = insert->table->key; *key; key++)
        if (sql_names_equal(&insert->connection->driver->syntax, *key, name))
            return true;
    return false;
}

static bool add_field(SqlInsert *insert, uint32_t field, const SqlColumn *column, GError **error)
{
    size_t width = insert->source.name_count;
    for (size_t i = 0; i < width; i++)
        if (insert->columns[i] == column)
            return fail(error, "batch.sql", "%s: two fields would both go to the column \"%s\"", insert->table->subject,
                        column->name);
    if (!is_key(insert, column->name))
        insert->updated[insert->updated_count++] = column->name;
    /* Left out, it is null all the same, and our statements still hold when another partition changes its type. */
    if (column->provisional) {
        insert->provisional_fields[insert->provisional_count++] = field;
        return true;
    }
    insert->columns[width] = column;
    insert->names[width] = column->name;
    insert->fields[width] = field;
    insert->source.name_count++;
    insert->loadable &= column->loadable;
    return true;
}

static bool find_key(SqlInsert *insert, const BatchSchema *schema, GError **error)
{
    const SqlSyntax *syntax = &insert->connection->driver->syntax;
    for (const char *const *key = insert->table->key; *key; key++) {
        if (!sql_table_column(insert->table, syntax, *key))
            return fail_no_column(insert->table, *key, error);
        uint32_t field = 0;
        while (field < schema->count && !sql_names_equal(syntax, schema->names[field], *key))
            field++;
        if (field == schema->count)
            return fail(error, "batch.data.constraint", "%s: the item has no field \"%s\", which upsert-key names",
                        insert->table->subject, *key);
        insert->key_fields[insert->key_count++] = field;
    }
    return true;
}

static bool match(SqlInsert *insert, const BatchSchema *schema, const char *optional, GError **error)
{
    for (uint32_t field = 0; field < schema->count; field++) {
        const char *name = schema->names[field];
        const SqlColumn *column = sql_table_column(insert->table, &insert->connection->driver->syntax, name);
        if (!column && g_strcmp0(name, optional) != 0)
            return fail_no_column(insert->table, name, error);
        if (column && !add_field(insert, field, column, error))
            return false;
    }
    insert->names[insert->source.name_count] = NULL;
    insert->updated[insert->updated_count] = NULL;
    return find_key(insert, schema, error);
}

SqlInsert *sql_insert_new(SqlConnection *connection, const SqlTable *table, const BatchSchema *schema,
                          const char *optional, GError **error)
{
    SqlInsert *insert = g_new0(SqlInsert, 1);
    Arena *arena = &insert->arena;
    insert->connection = connection;
    insert->table = table;
    insert->columns = ARENA_NEW(arena, const SqlColumn *, schema->count);
    insert->names = ARENA_NEW(arena, const char *, schema->count + 1);
    insert->updated = ARENA_NEW(arena, const char *, schema->count + 1);
    insert->fields = ARENA_NEW(arena, uint32_t, schema->count);
    insert->provisional_fields = ARENA_NEW(arena, uint32_t, schema->count);
    insert->key_fields = ARENA_NEW(arena, uint32_t, g_strv_length((char **)table->key));
    insert->source = (SqlSource){.subject = table->subject, .names = insert->names};
    insert->loadable = connection->driver->load && !*table->key;
    if (!match(insert, schema, optional, error)) {
        sql_insert_free(insert);
        return NULL;
    }
    size_t width = insert->source.name_count;
    insert->loadable &= width > 0;
    insert->most_rows = width ? CLAMP(MOST_PARAMETERS / width, 1, MOST_ROWS) : 1;
    insert->parameters = ARENA_NEW(arena, BatchValue, insert->most_rows * width);
    return insert;
}

void sql_insert_free(SqlInsert *insert)
{
    for (size_t i = 0; i < G_N_ELEMENTS(insert->statements); i++)
        sql_statement_free(insert->statements[i]);
    arena_clear(&insert->arena);
    g_free(insert);
}

/* Writing */

bool sql_insert_needs_type(const SqlInsert *insert, const BatchValue *row)
{
    for (size_t i = 0; i < insert->provisional_count; i++)
        if (row[insert->provisional_fields[i]].type != BATCH_NULL)
            return true;
    return false;
}

/* A null never conflicts, so such a row would be added again by every run. */
static bool check_keys(const SqlInsert *insert, const BatchValue *const *rows, size_t count, GError **error)
{
    for (size_t i = 0; i < insert->key_count; i++)
        for (size_t row = 0; row < count; row++)
            if (rows[row][insert->key_fields[i]].type == BATCH_NULL)
                return fail(error, "batch.data.constraint", "%s, column \"%s\": an upsert-key cannot be null",
                            insert->table->subject, insert->table->key[i]);
    return true;
}

static SqlStatement *statement_for(SqlInsert *insert, size_t count, GError **error)
{
    if (!insert->statements[count]) {
        const SqlTable *table = insert->table;
        SqlInsertText parts = {table->name.quoted, insert->names, table->key, insert->updated};
        g_autofree char *text = sql_insert_text(&insert->connection->driver->syntax, &parts, count);
        SqlSource source = insert->source;
        source.text = text;
        insert->statements[count] = sql_prepare(insert->connection, &source, error);
    }
    return insert->statements[count];
}

static bool send_statement(SqlInsert *insert, const BatchValue *const *rows, size_t count, GError **error)
{
    BatchValue *parameter = insert->parameters;
    for (size_t row = 0, width = insert->source.name_count; row < count; row++)
        for (size_t i = 0; i < width; i++)
            if (!sql_column_admit(insert->columns[i], &rows[row][insert->fields[i]], parameter++, error))
                return sql_blame(&insert->source, (int)i, error);
    SqlStatement *statement = statement_for(insert, count, error);
    return statement && sql_send(statement, insert->parameters, NULL, error);
}

static bool have_same_key(const SqlInsert *insert, const BatchValue *left, const BatchValue *right)
{
    for (size_t i = 0; i < insert->key_count; i++)
        if (!value_equal(&left[insert->key_fields[i]], &right[insert->key_fields[i]]))
            return false;
    return true;
}

/* How many of the rows go in the next statement. One that fails over a key which we could not see was repeated is
 * halved like any other, but that is slow. */
static size_t statement_length(const SqlInsert *insert, const BatchValue *const *rows, size_t count)
{
    count = MIN(count, insert->most_rows);
    if (insert->key_count == 0 || !insert->connection->driver->upserts_a_key_once)
        return count;
    for (size_t row = 1; row < count; row++)
        for (size_t earlier = 0; earlier < row; earlier++)
            if (have_same_key(insert, rows[earlier], rows[row]))
                return row;
    return count;
}

bool sql_insert_send(SqlInsert *insert, const BatchValue *const *rows, size_t count, GError **error)
{
    if (insert->loadable && count >= insert->connection->driver->load_threshold) {
        SqlLoad load = {&insert->source, insert->table->name.quoted, insert->columns, insert->fields, rows, count};
        return insert->connection->driver->load(insert->connection, &load, error);
    }
    if (!check_keys(insert, rows, count, error))
        return false;
    for (size_t done = 0, length = 0; done < count; done += length) {
        length = statement_length(insert, rows + done, count - done);
        if (!send_statement(insert, rows + done, length, error))
            return false;
    }
    return true;
}
