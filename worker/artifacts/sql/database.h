/* database.h: any database, by its URL: connections, nested transactions, statements and results. */
#pragma once
#include "worker/artifacts/sql/driver.h"

/* Opens nothing. Fails with batch.config. */
SqlDatabase *sql_database_new(const char *url, Millis timeout, GError **error);
void sql_database_free(SqlDatabase *database);

/* Puts the database's name before the message. */
void sql_database_blame(const SqlDatabase *database, GError **error);

/* The microseconds for which a finished partition's session stays open, in case another follows. Nothing tells an
 * executor that a step has no more, and a later step may need the database to itself. */
enum { SQL_LINGER = 100 * 1000 };

SqlConnection *sql_connect(const SqlDatabase *database, bool read_only, GError **error);

/* Free the connection's statements first. */
void sql_disconnect(SqlConnection *connection);

/* Starts a transaction, or a savepoint inside one. Even if it fails, one of the three calls below must follow. */
bool sql_begin(SqlConnection *connection, GError **error);

/* If the work `succeeded`, commits the transaction or releases the savepoint. If not, or if that fails, undoes it. */
bool sql_end(SqlConnection *connection, bool succeeded, bool durable, GError **error);

/* Undoes what followed the last sql_begin(). False if more than that was lost: then the connection is broken. */
bool sql_undo(SqlConnection *connection);
void sql_undo_all(SqlConnection *connection);

SqlStatement *sql_prepare(SqlConnection *connection, const SqlSource *source, GError **error);
void sql_statement_free(SqlStatement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlStatement, sql_statement_free)

static inline bool sql_send(SqlStatement *statement, const BatchValue *values, SqlRows *rows, GError **error)
{
    return statement->connection->driver->send(statement, values, rows, error);
}

static inline bool sql_wait(SqlConnection *connection, GError **error)
{
    return connection->driver->wait(connection, error);
}

/* Sends SQL that has no parameters. NULL does nothing. */
bool sql_command(SqlConnection *connection, const char *text, GError **error);

/* Prepares, sends and waits, for a query that is run once. */
bool sql_query(SqlConnection *connection, const char *text, const BatchValue *values, SqlRows *rows, GError **error);

static inline SqlRequest sql_request_of(const char *text, const GArray *values)
{
    return (SqlRequest){text, (const void *)values->data, values->len};
}

/* Prepares a statement that a user wrote, and fails unless it has a placeholder for each value. */
SqlStatement *sql_prepare_request(SqlConnection *connection, const SqlRequest *request, GError **error);

/* The same, and sends it and waits. */
bool sql_run(SqlConnection *connection, const SqlRequest *request, SqlRows *rows, GError **error);

/* Puts the subject before the message, and the parameter's name unless `parameter` is negative. Returns false. */
bool sql_blame(const SqlSource *source, int parameter, GError **error);

/* Raises what a fence fails with. */
bool sql_fail_fenced_out(GError **error);

bool sql_error_is(const GError *error, const char *rule);

bool sql_is_cancelled(const SqlDatabase *database);

/* Raises what a cancelled call fails with. */
bool sql_fail_cancelled(GError **error);

/* Gives an empty result its headings, which the caller must all set. */
SqlHeading *sql_rows_head(SqlRows *rows, size_t width);

/* Fails if two columns have one name. */
bool sql_rows_check_names(const SqlRows *rows, GError **error);

/* Only for the executor's main thread, since it interns. */
const BatchSchema *sql_rows_schema(const SqlRows *rows);

/* Adds a row, whose values the caller must all set. */
static inline BatchValue *sql_rows_add(SqlRows *rows)
{
    size_t used = rows->count++ * rows->width;
    if (used + rows->width >= rows->room) {
        rows->room = 2 * (used + rows->width) + 1;
        rows->values = g_renew(BatchValue, rows->values, rows->room);
    }
    return rows->values + used;
}

static inline const BatchValue *sql_rows_at(const SqlRows *rows, size_t index)
{
    return rows->values + index * rows->width;
}

/* Empties it, and keeps its memory. */
void sql_rows_reset(SqlRows *rows);
void sql_rows_clear(SqlRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SqlRows, sql_rows_clear)

void sql_layout_clear(SqlLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SqlLayout, sql_layout_clear)
