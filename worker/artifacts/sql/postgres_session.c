#include "worker/artifacts/sql/postgres_session.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "worker/artifacts/sql/postgres_value.h"

enum {
    CANCEL_INTERVAL = 100,
    GRACE = 2000, /* lets the server report a lock's timeout before we give up on its answer */
    MOST_UNFLUSHED = 64 * 1024,
};

/* Errors */

const char *postgres_error_class(const char *state)
{
    /* The first row that the state begins with. */
    static const struct {
        const char *prefix, *error_class;
    } classes[] = {
        {"08P01", "batch.sql"},
        {"08", SQL_CONNECTION_LOST},
        {"21", "batch.data.value"},
        {"22", "batch.data.value"},
        {"23", "batch.data.constraint"},
        {"25001", SQL_NEEDS_NO_TRANSACTION},
        {"2D000", SQL_NEEDS_NO_TRANSACTION},
        {"40001", "batch.transient.serialization"},
        {"40P01", "batch.transient.deadlock"},
        {"44", "batch.data.constraint"},
        {"53100", "batch.io"},
        {"53300", SQL_SERVER_BUSY},
        {"54000", "batch.data.value"},
        {"55P03", SQL_LOCKED},
        {"57P", SQL_CONNECTION_LOST},
        {"58030", "batch.io"},
        {"P0001", "batch.data.constraint"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (g_str_has_prefix(state, classes[i].prefix))
            return classes[i].error_class;
    return "batch.sql";
}

char *postgres_first_line(const char *message)
{
    return g_strndup(message, strcspn(message, "\n"));
}

static bool lose_connection(Postgres *db, const char *message, GError **error)
{
    db->base.broken = true;
    g_array_set_size(db->requests, 0);
    g_autofree char *cause = postgres_first_line(message);
    return fail(error, SQL_CONNECTION_LOST, "the connection was lost: %s", cause);
}

bool postgres_fail_connection(Postgres *db, GError **error)
{
    return lose_connection(db, pq.errorMessage(db->handle), error);
}

/* The server tells which parameter it could not read only in words. */
static int faulty_parameter(const PGresult *result)
{
    const char *context = pq.resultErrorField(result, PG_DIAG_CONTEXT);
    const char *words = context ? strstr(context, "portal parameter $") : NULL;
    return words ? (int)strtol(strchr(words, '$') + 1, NULL, 10) - 1 : -1;
}

bool postgres_fail_result(Postgres *db, const PGresult *result, const SqlSource *source, GError **error)
{
    const char *state = pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    if (!state)
        return postgres_fail_connection(db, error);
    const char *message = pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *severity = pq.resultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    if (g_strcmp0(severity, "ERROR") != 0)
        return lose_connection(db, message, error);
    if (source && source->fence && g_str_equal(state, "22012"))
        return sql_fail_fenced_out(error);

    const char *detail = pq.resultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    const char *hint = pq.resultErrorField(result, PG_DIAG_MESSAGE_HINT);
    fail(error, postgres_error_class(state), "%s%s%s%s%s", message, detail ? ": " : "", detail ? detail : "",
         hint ? "\nhint: " : "", hint ? hint : "");
    return source && sql_blame(source, faulty_parameter(result), error);
}

/* Waiting */

/* Closing the socket would not do: the server notices that only when it has something to say. */
static bool cancel(Postgres *db, GError **error)
{
    char unheeded[256];
    PGcancel *request = pq.getCancel(db->handle);
    pq.cancel(request, unheeded, sizeof unheeded);
    pq.freeCancel(request);
    lose_connection(db, "", NULL);
    return sql_fail_cancelled(error);
}

static bool await_socket(Postgres *db, short events, GError **error)
{
    const SqlDatabase *database = db->base.database;
    struct pollfd socket = {.fd = pq.socket(db->handle), .events = events};
    if (socket.fd < 0)
        return postgres_fail_connection(db, error);
    for (Millis since = clock_monotonic(); poll(&socket, 1, CANCEL_INTERVAL) <= 0;) {
        if (sql_is_cancelled(database))
            return cancel(db, error);
        if (clock_monotonic() - since < database->timeout + GRACE)
            continue;
        if (!database->patient || !postgres_is_there(database)) {
            g_autofree char *cause =
                g_strdup_printf("the server was silent for %g s", (double)database->timeout / 1000);
            return lose_connection(db, cause, error);
        }
        since = clock_monotonic();
    }
    return pq.consumeInput(db->handle) || postgres_fail_connection(db, error);
}

bool postgres_flush(Postgres *db, GError **error)
{
    db->unflushed = 0;
    int state = 0;
    while ((state = pq.flush(db->handle)) > 0)
        if (!await_socket(db, POLLIN | POLLOUT, error))
            return false;
    return state == 0 || postgres_fail_connection(db, error);
}

bool postgres_next_result(Postgres *db, PGresult **result, GError **error)
{
    while (pq.isBusy(db->handle))
        if (!await_socket(db, POLLIN, error))
            return false;
    *result = pq.getResult(db->handle);
    return true;
}

/* The pipeline */

bool postgres_expect(Postgres *db, int sent, PostgresRequest request, GError **error)
{
    if (!sent || db->base.broken)
        return postgres_fail_connection(db, error);
    g_array_append_val(db->requests, request);
    return db->unflushed < MOST_UNFLUSHED || postgres_flush(db, error);
}

bool postgres_command(SqlConnection *connection, const char *text, GError **error)
{
    Postgres *db = (Postgres *)connection;
    int sent = pq.sendQueryParams(db->handle, text, 0, NULL, NULL, NULL, NULL, 0);
    return postgres_expect(db, sent, (PostgresRequest){0}, error);
}

void postgres_read_rows(const Postgres *db, const PGresult *result, SqlRows *rows)
{
    int width = pq.nfields(result);
    SqlHeading *headings = sql_rows_head(rows, (size_t)width);
    uint32_t *types = ARENA_NEW(&rows->arena, uint32_t, width);
    for (int i = 0; i < width; i++) {
        const char *name = pq.fname(result, i);
        types[i] = pq.ftype(result, i);
        headings[i] =
            (SqlHeading){arena_copy(&rows->arena, name, strlen(name)), postgres_is_opaque(types[i], db->loose_text)};
    }
    for (int row = 0, count = pq.ntuples(result); row < count; row++) {
        BatchValue *values = sql_rows_add(rows);
        for (int i = 0; i < width; i++) {
            BatchBytes text = {pq.getvalue(result, row, i), (size_t)pq.getlength(result, row, i)};
            bool is_null = text.size == 0 && pq.getisnull(result, row, i);
            values[i] = is_null ? (BatchValue){0} : postgres_parse(&rows->arena, text, types[i]);
        }
    }
}

/* Requests that follow a failed one are answered as aborted, so there is at most one error in a wait. */
static void take_answer(Postgres *db, PostgresRequest request, GError **error)
{
    g_autoptr(PGresult) result = NULL, end = NULL;
    if (!postgres_next_result(db, &result, error))
        return;
    ExecStatusType status = pq.resultStatus(result);
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_PIPELINE_ABORTED)
        postgres_fail_result(db, result, request.source, error);
    else if (status == PGRES_TUPLES_OK && request.rows)
        postgres_read_rows(db, result, request.rows);
    else if (status != PGRES_PIPELINE_ABORTED && request.result)
        *request.result = g_steal_pointer(&result);
    if (!db->base.broken)
        postgres_next_result(db, &end, *error ? NULL : error);
}

static void take_sync(Postgres *db, GError **error)
{
    g_autoptr(PGresult) result = NULL;
    if (postgres_next_result(db, &result, error) && pq.resultStatus(result) != PGRES_PIPELINE_SYNC) {
        postgres_fail_result(db, result, NULL, error);
        db->base.broken = true;
    }
}

bool postgres_dispatch(Postgres *db, GError **error)
{
    if (db->base.broken || !pq.pipelineSync(db->handle))
        return postgres_fail_connection(db, error);
    db->dispatched = true;
    return postgres_flush(db, error);
}

bool postgres_wait(SqlConnection *connection, GError **error)
{
    Postgres *db = (Postgres *)connection;
    if (db->requests->len == 0 && !connection->broken)
        return true;
    if ((connection->broken || !db->dispatched) && !postgres_dispatch(db, error))
        return false;
    db->dispatched = false;

    GError *first = NULL;
    for (guint i = 0; i <= db->requests->len && !connection->broken; i++) {
        GError *latest = NULL;
        if (i < db->requests->len)
            take_answer(db, g_array_index(db->requests, PostgresRequest, i), &latest);
        else
            take_sync(db, &latest);
        if (latest) {
            g_clear_error(&first); /* a lost connection outranks what came before it */
            first = latest;
        }
    }
    g_array_set_size(db->requests, 0);
    if (first)
        g_propagate_error(error, first);
    return !first;
}
