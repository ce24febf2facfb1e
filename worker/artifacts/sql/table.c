#include "worker/artifacts/sql/table.h"

#include "common/collections.h"
#include "common/error.h"

typedef struct {
    const char *name; /* a schema's, so never freed */
    SqlType type;
} Field;

SqlTable *sql_table_new(const SqlSyntax *syntax, const char *name, const char *const *key, GError **error)
{
    SqlTable *table = g_new0(SqlTable, 1);
    table->subject = g_strdup_printf("table \"%s\"", name);
    table->key = key;
    table->wanted = g_ptr_array_new_with_free_func(g_free);
    table->wanted_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    if (!sql_name_parse(&table->name, name, error) || !sql_name_check(syntax, table->name.table, error))
        g_clear_pointer(&table, sql_table_free);
    return table;
}

void sql_table_free(SqlTable *table)
{
    sql_name_clear(&table->name);
    g_free(table->subject);
    sql_layout_clear(&table->layout);
    g_ptr_array_unref(table->wanted);
    g_hash_table_unref(table->wanted_by_name);
    g_free(table);
}

bool sql_table_describe(SqlTable *table, SqlConnection *connection, GError **error)
{
    sql_layout_clear(&table->layout);
    return connection->driver->describe(connection, &table->name, &table->layout, error);
}

const SqlColumn *sql_table_column(const SqlTable *table, const SqlSyntax *syntax, const char *name)
{
    for (size_t i = 0; i < table->layout.count; i++)
        if (sql_names_equal(syntax, table->layout.columns[i].name, name))
            return &table->layout.columns[i];
    return NULL;
}

void sql_table_note(SqlTable *table, const BatchSchema *schema, const BatchValue *values)
{
    for (uint32_t i = 0; i < schema->count; i++) {
        Field *field = g_hash_table_lookup(table->wanted_by_name, schema->names[i]);
        if (!field) {
            field = g_new0(Field, 1);
            field->name = schema->names[i];
            g_ptr_array_add(table->wanted, field);
            g_hash_table_insert(table->wanted_by_name, (char *)field->name, field);
        }
        field->type = sql_type_widen(field->type, &values[i]);
    }
}

static bool append_column(GString *sql, const SqlDriver *driver, const Field *field, GError **error)
{
    sql_append_name(sql, field->name);
    g_string_append_printf(sql, " %s", driver->types[field->type]);
    return sql_name_check(&driver->syntax, field->name, error);
}

static bool mark(const SqlTable *table, SqlConnection *connection, const char *column, bool marked, GError **error)
{
    return !connection->driver->mark || connection->driver->mark(connection, &table->name, column, marked, error);
}

static bool mark_if_provisional(const SqlTable *table, SqlConnection *connection, const Field *field, GError **error)
{
    return field->type != SQL_UNKNOWN || mark(table, connection, field->name, true, error);
}

static bool append_key(GString *sql, const SqlTable *table, GError **error)
{
    for (const char *const *name = table->key; *name; name++)
        if (!g_hash_table_contains(table->wanted_by_name, *name))
            return fail(error, "batch.config", "the items have no field \"%s\", which upsert-key names", *name);
    if (*table->key) {
        g_string_append(sql, ", PRIMARY KEY (");
        sql_append_names(sql, table->key);
        g_string_append_c(sql, ')');
    }
    return true;
}

static bool create(const SqlTable *table, SqlConnection *connection, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE TABLE %s (/* " SQL_OUR_TABLE " */ ", table->name.quoted);
    FOR_EACH (Field, field, table->wanted) {
        g_string_append(sql, field_index ? ", " : "");
        if (!append_column(sql, connection->driver, field, error))
            return false;
    }
    bool sent = append_key(sql, table, error) && sql_command(connection, g_string_append_c(sql, ')')->str, error) &&
                mark(table, connection, NULL, true, error);
    FOR_EACH (Field, field, table->wanted)
        sent = sent && mark_if_provisional(table, connection, field, error);
    return sent;
}

static bool add_column(const SqlTable *table, SqlConnection *connection, const Field *field, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "ALTER TABLE %s ADD COLUMN ", table->name.quoted);
    return append_column(sql, connection->driver, field, error) && sql_command(connection, sql->str, error) &&
           mark_if_provisional(table, connection, field, error);
}

static bool settle_column(const SqlTable *table, SqlConnection *connection, const Field *field, GError **error)
{
    const char *type = connection->driver->types[field->type];
    g_autoptr(GString) name = g_string_new(NULL);
    sql_append_name(name, field->name);
    g_autofree char *sql = g_strdup_printf("ALTER TABLE %s ALTER COLUMN %s TYPE %s USING CAST(%s AS %s)",
                                           table->name.quoted, name->str, type, name->str, type);
    return sql_command(connection, sql, error) && mark(table, connection, field->name, false, error);
}

typedef bool (*Change)(const SqlTable *table, SqlConnection *connection, const Field *field, GError **error);

/* What the table needs before it can take that field, or NULL. */
static Change change_for(const SqlTable *table, const SqlSyntax *syntax, const Field *field)
{
    const SqlColumn *column = sql_table_column(table, syntax, field->name);
    if (!column)
        return table->layout.ours || table->layout.count == 0 ? add_column : NULL;
    return column->provisional && field->type != SQL_UNKNOWN ? settle_column : NULL;
}

static bool alter(const SqlTable *table, SqlConnection *connection, GError **error)
{
    FOR_EACH (Field, field, table->wanted) {
        Change change = change_for(table, &connection->driver->syntax, field);
        if (change && !change(table, connection, field, error))
            return false;
    }
    return true;
}

/* Partitions race to do this. Each looks again once it has the lock, and does only what is still to be done. */
static bool change_under_lock(SqlTable *table, SqlConnection *connection, GError **error)
{
    bool sent = sql_begin(connection, error) && sql_command(connection, connection->driver->lock_definitions, error) &&
                sql_table_describe(table, connection, error) &&
                (table->layout.count ? alter(table, connection, error) : create(table, connection, error)) &&
                sql_table_describe(table, connection, error);
    return sql_end(connection, sent, false, error);
}

bool sql_table_adapt(SqlTable *table, SqlConnection *connection, bool *changed, GError **error)
{
    bool unfit = false;
    FOR_EACH (Field, field, table->wanted)
        unfit = unfit || change_for(table, &connection->driver->syntax, field);
    bool fit = !unfit || change_under_lock(table, connection, error);
    if (!fit)
        sql_layout_clear(&table->layout);
    *changed = *changed || unfit;
    g_hash_table_remove_all(table->wanted_by_name);
    g_ptr_array_set_size(table->wanted, 0);
    return fit || sql_blame(&(SqlSource){.subject = table->subject}, -1, error);
}
