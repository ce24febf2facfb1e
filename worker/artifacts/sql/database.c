#include "worker/artifacts/sql/database.h"

#include "common/error.h"
#include "common/mask.h"
#include "worker/artifacts/batchyard.h"

static const SqlDriver *const drivers[] = {&sqlite_driver, &postgres_driver};

static const SqlDriver *find_driver(const char *url)
{
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++)
        for (const char *const *scheme = drivers[i]->schemes; *scheme; scheme++)
            if (g_str_has_prefix(url, *scheme))
                return drivers[i];
    return NULL;
}

SqlDatabase *sql_database_new(const char *url, Millis timeout, GError **error)
{
    const SqlDriver *driver = find_driver(url);
    if (!driver) {
        /* It is not quoted, because we cannot tell where an unknown kind of address has its password. */
        fail(error, "batch.config",
             "the url names no kind of database that is known\nhint: Write sqlite:PATH, or "
             "postgresql://USER@HOST/NAME%s.",
             g_str_has_prefix(url, "jdbc:") ? ", with no \"jdbc:\" before it" : "");
        return NULL;
    }
    char *address = driver->locate(url, error);
    if (!address)
        return NULL;
    SqlDatabase database = {.driver = driver, .address = address, .name = mask_text(address, NULL), .timeout = timeout};
    return g_memdup2(&database, sizeof database);
}

void sql_database_free(SqlDatabase *database)
{
    g_free(database->address);
    g_free(database->name);
    g_free(database);
}

void sql_database_blame(const SqlDatabase *database, GError **error)
{
    g_prefix_error(error, "database \"%s\": ", database->name);
}

SqlConnection *sql_connect(const SqlDatabase *database, bool read_only, GError **error)
{
    SqlConnection *connection = database->driver->connect(database, read_only, error);
    if (connection || !sql_error_is(*error, SQL_SERVER_BUSY))
        return connection;
    /* It may be full of the sessions that the step before has left. */
    g_clear_error(error);
    g_usleep(2 * (gulong)SQL_LINGER);
    return database->driver->connect(database, read_only, error);
}

void sql_disconnect(SqlConnection *connection)
{
    connection->driver->disconnect(connection);
}

/* Transactions */

bool sql_begin(SqlConnection *connection, GError **error)
{
    bool nested = connection->depth++ > 0;
    if (connection->broken)
        return fail(error, SQL_CONNECTION_LOST, "the connection was lost");
    return nested ? sql_command(connection, "SAVEPOINT " SQL_SAVEPOINT, error)
                  : connection->driver->begin(connection, error);
}

bool sql_end(SqlConnection *connection, bool succeeded, bool durable, GError **error)
{
    bool kept = succeeded && (connection->depth > 1 ? sql_command(connection, "RELEASE " SQL_SAVEPOINT, error)
                                                    : connection->driver->commit(connection, durable, error));
    if (kept)
        connection->depth--;
    else
        sql_undo(connection);
    return kept;
}

bool sql_undo(SqlConnection *connection)
{
    if (connection->depth == 1) {
        sql_undo_all(connection);
        return true;
    }
    connection->depth--;
    if (!connection->broken &&
        !(connection->driver->roll_back(connection, true) && sql_command(connection, "RELEASE " SQL_SAVEPOINT, NULL))) {
        connection->driver->roll_back(connection, false);
        connection->broken = true;
    }
    return !connection->broken;
}

void sql_undo_all(SqlConnection *connection)
{
    if (connection->depth > 0 && !connection->broken)
        connection->broken = !connection->driver->roll_back(connection, false);
    connection->depth = 0;
}

/* Statements */

SqlStatement *sql_prepare(SqlConnection *connection, const SqlSource *source, GError **error)
{
    SqlStatement *statement = connection->driver->prepare(connection, source, error);
    if (statement) {
        statement->connection = connection;
        statement->source = *source;
        statement->source.text = NULL;
    }
    return statement;
}

void sql_statement_free(SqlStatement *statement)
{
    if (statement)
        statement->connection->driver->release(statement);
}

bool sql_command(SqlConnection *connection, const char *text, GError **error)
{
    return !text || connection->driver->command(connection, text, error);
}

bool sql_query(SqlConnection *connection, const char *text, const BatchValue *values, SqlRows *rows, GError **error)
{
    g_autoptr(SqlStatement) statement = sql_prepare(connection, &(SqlSource){.text = text}, error);
    return statement && sql_send(statement, values, rows, error) && sql_wait(connection, error);
}

SqlStatement *sql_prepare_request(SqlConnection *connection, const SqlRequest *request, GError **error)
{
    g_autoptr(SqlStatement) statement = sql_prepare(connection, &(SqlSource){.text = request->text}, error);
    if (statement && statement->parameter_count != request->count) {
        fail(error, "batch.config",
             "it has a placeholder with no name\nhint: Write :name, and set the property \"param.name\".");
        return NULL;
    }
    return g_steal_pointer(&statement);
}

bool sql_run(SqlConnection *connection, const SqlRequest *request, SqlRows *rows, GError **error)
{
    g_autoptr(SqlStatement) statement = sql_prepare_request(connection, request, error);
    return statement && sql_send(statement, request->values, rows, error) && sql_wait(connection, error);
}

bool sql_blame(const SqlSource *source, int parameter, GError **error)
{
    if (!source->subject)
        return false;
    if (parameter >= 0 && source->name_count > 0)
        g_prefix_error(error, "%s, column \"%s\": ", source->subject,
                       source->names[(size_t)parameter % source->name_count]);
    else
        g_prefix_error(error, "%s: ", source->subject);
    return false;
}

bool sql_fail_fenced_out(GError **error)
{
    return fail(error, SQL_FENCED_OUT, "another attempt has taken this partition's row in batch_checkpoint");
}

bool sql_error_is(const GError *error, const char *rule)
{
    return error_class_match(rule, error_class(error)) >= 0;
}

bool sql_is_cancelled(const SqlDatabase *database)
{
    return database->cancelled && database->cancelled(database->asker);
}

bool sql_fail_cancelled(GError **error)
{
    return fail(error, BATCH_INTERRUPTED, "it was interrupted");
}

/* Results */

SqlHeading *sql_rows_head(SqlRows *rows, size_t width)
{
    rows->width = width;
    return rows->headings = ARENA_NEW(&rows->arena, SqlHeading, width);
}

bool sql_rows_check_names(const SqlRows *rows, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < rows->width; i++)
        if (!g_hash_table_add(seen, (char *)rows->headings[i].name))
            return fail(error, "batch.sql", "it has two columns named \"%s\"\nhint: Rename one with AS.",
                        rows->headings[i].name);
    return true;
}

const BatchSchema *sql_rows_schema(const SqlRows *rows)
{
    g_autofree const char **names = g_new(const char *, rows->width);
    for (size_t i = 0; i < rows->width; i++)
        names[i] = rows->headings[i].name;
    return batch_schema(names, rows->width);
}

void sql_rows_reset(SqlRows *rows)
{
    arena_reset(&rows->arena);
    rows->width = rows->count = 0;
}

void sql_rows_clear(SqlRows *rows)
{
    g_free(rows->values);
    arena_clear(&rows->arena);
    *rows = (SqlRows){0};
}

void sql_layout_clear(SqlLayout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        g_free(layout->columns[i].name);
    g_free(layout->columns);
    *layout = (SqlLayout){0};
}
