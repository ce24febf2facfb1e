/* The PostgreSQL driver. What it is sent goes into a pipeline, and is answered at the next wait or commit. */
#include <string.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/fault_point.h"
#include "common/value.h"
#include "worker/artifacts/sql/postgres_session.h"
#include "worker/artifacts/sql/postgres_value.h"

#define PROVISIONAL_COLUMN "Batchyard has seen only nulls here, and will choose the type from the first value"

/* A process id alone could by now be somebody else's. */
#define SESSION_NAME "pid || ' ' || extract(epoch FROM backend_start)"

typedef struct {
    SqlStatement base;
    char *name;
    /* One of each for each parameter. */
    uint32_t *types;
    const char **values;
    int *lengths, *formats;
} PostgresStatement;

/* Statements */

static bool deallocate_unused(Postgres *db, GError **error)
{
    bool sent = true;
    FOR_EACH (char, name, db->unused_statements) {
        g_autofree char *sql = g_strconcat("DEALLOCATE ", name, NULL);
        sent = sent && postgres_command(&db->base, sql, error);
    }
    g_ptr_array_set_size(db->unused_statements, 0);
    return sent;
}

PGresult *postgres_describe(Postgres *db, const char *name, const SqlSource *source, GError **error)
{
    /* The COMMIT is already on its way when a fence runs, so only an error can stop it: here, a division by zero. */
    g_autofree char *text =
        source->fence
            ? g_strdup_printf("WITH changed AS (%s RETURNING 1) SELECT 1 / count(*) FROM changed", source->text)
            : g_strdup(source->text);
    g_autoptr(PGresult) description = NULL;
    PostgresRequest parse = {.source = source}, describe = {.source = source, .result = &description};
    bool described = deallocate_unused(db, error) &&
                     postgres_expect(db, pq.sendPrepare(db->handle, name, text, 0, NULL), parse, error) &&
                     postgres_expect(db, pq.sendDescribePrepared(db->handle, name), describe, error) &&
                     postgres_wait(&db->base, error);
    return described ? g_steal_pointer(&description) : NULL;
}

static SqlStatement *prepare(SqlConnection *connection, const SqlSource *source, GError **error)
{
    Postgres *db = (Postgres *)connection;
    g_autofree char *name = g_strdup_printf("batchyard_%u", ++db->statements_made);
    g_autoptr(PGresult) description = postgres_describe(db, name, source, error);
    if (!description)
        return NULL;

    size_t count = (size_t)pq.nparams(description);
    PostgresStatement *statement = g_new(PostgresStatement, 1);
    *statement = (PostgresStatement){.base.parameter_count = count,
                                     .name = g_steal_pointer(&name),
                                     .types = g_new(uint32_t, count),
                                     .values = g_new(const char *, count),
                                     .lengths = g_new(int, count),
                                     .formats = g_new(int, count)};
    for (size_t i = 0; i < count; i++)
        statement->types[i] = pq.paramtype(description, (int)i);
    return &statement->base;
}

static void release(SqlStatement *base)
{
    PostgresStatement *statement = (PostgresStatement *)base;
    Postgres *db = (Postgres *)base->connection;
    /* After a failure it may still have a request in the pipeline, whose answer nobody wants. */
    for (guint i = 0; i < db->requests->len; i++)
        if (g_array_index(db->requests, PostgresRequest, i).source == &base->source)
            g_array_index(db->requests, PostgresRequest, i) = (PostgresRequest){0};
    g_ptr_array_add(db->unused_statements, statement->name);
    g_free(statement->types);
    g_free((void *)statement->values);
    g_free(statement->lengths);
    g_free(statement->formats);
    g_free(statement);
}

static bool encode(PostgresStatement *statement, const BatchValue *values, GString *out, GError **error)
{
    size_t count = statement->base.parameter_count;
    for (size_t i = 0; i < count; i++) {
        size_t from = out->len;
        statement->formats[i] = postgres_has_binary(&values[i], statement->types[i]);
        if (statement->formats[i])
            postgres_append_binary(out, &values[i], statement->types[i]);
        else if (postgres_append_text(out, &values[i], statement->types[i], error))
            g_string_append_c(out, '\0');
        else
            return sql_blame(&statement->base.source, (int)i, error);
        statement->lengths[i] = (int)(out->len - from);
    }
    /* Only now has the buffer stopped moving. libpq writes the lengths itself. */
    const char *at = out->str;
    for (size_t i = 0; i < count; i++) {
        int prefix = statement->formats[i] ? sizeof(uint32_t) : 0;
        statement->values[i] = values[i].type == BATCH_NULL ? NULL : at + prefix;
        at += statement->lengths[i];
        statement->lengths[i] -= prefix;
    }
    return true;
}

static bool send_values(SqlStatement *base, const BatchValue *values, SqlRows *rows, GError **error)
{
    enum { OVERHEAD = 64 };
    PostgresStatement *statement = (PostgresStatement *)base;
    Postgres *db = (Postgres *)base->connection;
    if (!encode(statement, values, g_string_truncate(db->buffer, 0), error))
        return false;
    db->unflushed += db->buffer->len + OVERHEAD;
    int sent = pq.sendQueryPrepared(db->handle, statement->name, (int)base->parameter_count, statement->values,
                                    statement->lengths, statement->formats, 0);
    return postgres_expect(db, sent, (PostgresRequest){.source = &base->source, .rows = rows}, error);
}

/* Transactions */

static bool begin(SqlConnection *connection, GError **error)
{
    return postgres_command(connection, connection->read_only ? "BEGIN READ ONLY" : "BEGIN", error);
}

static bool commit(SqlConnection *connection, bool durable, GError **error)
{
    Postgres *db = (Postgres *)connection;
    if (durable && !postgres_command(connection, "SET LOCAL synchronous_commit = on", error))
        return false;
    g_autoptr(PGresult) result = NULL;
    int sent = pq.sendQueryParams(db->handle, "COMMIT", 0, NULL, NULL, NULL, NULL, 0);
    if (!postgres_expect(db, sent, (PostgresRequest){.result = &result}, error) || !postgres_wait(connection, error))
        return false;
    if (FAULT_FAILS("postgres.reply"))
        return postgres_fail_connection(db, error);
    return g_str_equal(pq.cmdStatus(result), "COMMIT") || fail(error, "batch.sql", "the transaction had failed");
}

static bool roll_back(SqlConnection *connection, bool to_savepoint)
{
    /* An error among the requests still under way would abort the rollback with them. */
    postgres_wait(connection, NULL);
    if (to_savepoint)
        return postgres_command(connection, "ROLLBACK TO " SQL_SAVEPOINT, NULL);
    return postgres_command(connection, "ROLLBACK", NULL) && postgres_wait(connection, NULL);
}

/* Tables */

static SqlColumn column_from(const BatchValue *row)
{
    enum { MODIFIER_BASE = 4, PLACES_SIGN = 1024 };
    SqlColumn column = {
        .name = g_strdup(row[0].as.text), .native = (uint32_t)row[1].as.integer, .provisional = row[3].as.integer};
    int modifier = (int)row[2].as.integer - MODIFIER_BASE;
    if (column.native == PG_FLOAT4 || column.native == PG_FLOAT8) {
        column.keeps = SQL_KEEPS_FLOAT;
    } else if (modifier >= 0 && (column.native == PG_VARCHAR || column.native == PG_CHAR)) {
        column.keeps = SQL_KEEPS_CHARACTERS;
        column.size = modifier;
    } else if (modifier >= 0 && column.native == PG_NUMERIC) {
        column.keeps = SQL_KEEPS_PLACES;
        column.size = modifier >> 16;
        column.places = ((modifier % (2 * PLACES_SIGN)) ^ PLACES_SIGN) - PLACES_SIGN;
    }
    return column;
}

static bool describe(SqlConnection *connection, const SqlName *table, SqlLayout *layout, GError **error)
{
    /* COPY would pass over a rule and override an identity, and it refuses a view and row security. */
    static const char query[] =
        "SELECT attname, atttypid::int8, atttypmod,"
        "  atttypid = 'text'::regtype AND col_description(attrelid, attnum) IS NOT DISTINCT FROM '" PROVISIONAL_COLUMN
        "',"
        "  obj_description(attrelid, 'pg_class') IS NOT DISTINCT FROM '" SQL_OUR_TABLE "',"
        "  relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity, attidentity = 'a',"
        "  EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND (condeferrable OR confrelid = conrelid))"
        "  OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND NOT tgisinternal)"
        " FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid"
        " WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
    g_auto(SqlRows) rows = {0};
    BatchValue name = value_of_string(table->quoted);
    if (!sql_query(connection, query, &name, &rows, error))
        return false;
    *layout = (SqlLayout){.columns = g_new0(SqlColumn, rows.count), .count = rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        const BatchValue *row = sql_rows_at(&rows, i);
        layout->columns[i] = column_from(row);
        layout->columns[i].loadable = row[5].as.integer && !row[6].as.integer;
        layout->ours = row[4].as.integer;
        layout->checks_late = row[7].as.integer;
    }
    return true;
}

static bool mark(SqlConnection *connection, const SqlName *table, const char *column, bool marked, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, column ? "COMMENT ON COLUMN %s." : "COMMENT ON TABLE %s", table->quoted);
    if (column)
        sql_append_name(sql, column);
    g_string_append_printf(sql, " IS '%s'", !marked ? "" : column ? PROVISIONAL_COLUMN : SQL_OUR_TABLE);
    return postgres_command(connection, sql->str, error);
}

const SqlDriver postgres_driver = {
    .schemes = (const char *const[]){"postgresql://", "postgres://", NULL},
    .upserts_a_key_once = true,
    .syntax = {.numbered_parameters = true, .extended_quotes = true, .longest_name = 63},
    .types = {[SQL_UNKNOWN] = "TEXT",
              [BATCH_BOOL] = "BOOLEAN",
              [BATCH_INT] = "BIGINT",
              [BATCH_FLOAT] = "DOUBLE PRECISION",
              [BATCH_DECIMAL] = "NUMERIC",
              [BATCH_DATE] = "DATE",
              [BATCH_TIMESTAMP] = "TIMESTAMP",
              [BATCH_TEXT] = "TEXT",
              [BATCH_BYTES] = "BYTEA",
              [SQL_JSON] = "JSONB",
              [SQL_INSTANT] = "TIMESTAMPTZ",
              [SQL_NUMBER] = "NUMERIC",
              [SQL_MIXED] = "TEXT"},
    .lock_definitions = "SELECT pg_advisory_xact_lock(hashtext('batchyard'))",
    .this_session = "(SELECT " SESSION_NAME " FROM pg_stat_get_activity(pg_backend_pid()))",
    .end_session = "SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(NULL)"
                   " WHERE pid <> pg_backend_pid() AND pg_has_role(usesysid, 'USAGE')"
                   " AND application_name = current_setting('application_name') AND " SESSION_NAME " = ",
    .locate = postgres_locate,
    .connect = postgres_connect,
    .disconnect = postgres_disconnect,
    .prepare = prepare,
    .release = release,
    .send = send_values,
    .command = postgres_command,
    .wait = postgres_wait,
    .begin = begin,
    .commit = commit,
    .roll_back = roll_back,
    .describe = describe,
    .mark = mark,
    .load = postgres_load,
    .load_threshold = 100,
    .cursors = &postgres_cursors,
};
