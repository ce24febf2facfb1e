#include "worker/artifacts/sql/postgres_session.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "worker/artifacts/sql/postgres_value.h"

enum {
    CONNECT_SECONDS = 5,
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

/* libpq adds lines of guesses. */
static char *first_line(const char *message)
{
    return g_strndup(message, strcspn(message, "\n"));
}

static bool lose_connection(Postgres *db, const char *message, GError **error)
{
    db->base.broken = true;
    g_array_set_size(db->requests, 0);
    g_autofree char *cause = first_line(message);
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

static bool await_socket(Postgres *db, short events, GError **error)
{
    Millis timeout = db->base.database->timeout, deadline = clock_monotonic() + timeout + GRACE;
    struct pollfd socket = {.fd = pq.socket(db->handle), .events = events};
    if (socket.fd < 0)
        return postgres_fail_connection(db, error);
    int ready = 0;
    do
        ready = poll(&socket, 1, (int)CLAMP(deadline - clock_monotonic(), 0, INT_MAX));
    while (ready < 0 && errno == EINTR);
    if (ready <= 0) {
        g_autofree char *cause = g_strdup_printf("the server was silent for %g s", (double)timeout / 1000);
        return lose_connection(db, cause, error);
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

static void read_rows(const PGresult *result, SqlRows *rows)
{
    int width = pq.nfields(result);
    const char **names = ARENA_NEW(&rows->arena, const char *, width);
    for (int i = 0; i < width; i++)
        names[i] = pq.fname(result, i);
    rows->schema = batch_schema(names, (size_t)width);
    for (int row = 0, count = pq.ntuples(result); row < count; row++) {
        BatchValue *values = sql_rows_add(rows);
        for (int i = 0; i < width; i++) {
            BatchBytes text = {pq.getvalue(result, row, i), (size_t)pq.getlength(result, row, i)};
            values[i] = pq.getisnull(result, row, i) ? (BatchValue){0}
                                                     : postgres_parse(&rows->arena, text, pq.ftype(result, i));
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
        read_rows(result, request.rows);
    else if (status == PGRES_COMMAND_OK && request.result)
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

bool postgres_wait(SqlConnection *connection, GError **error)
{
    Postgres *db = (Postgres *)connection;
    if (db->requests->len == 0 && !connection->broken)
        return true;
    if (connection->broken || !pq.pipelineSync(db->handle))
        return postgres_fail_connection(db, error);
    if (!postgres_flush(db, error))
        return false;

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

/* Connecting */

/* libpq would take the rest of such a password for the host or the database, and quote it in its messages. */
static bool has_stray_at_sign(const char *url)
{
    const char *end_of_user = strpbrk(strstr(url, "://") + strlen("://"), "@/");
    return end_of_user && end_of_user[1 + strcspn(end_of_user + 1, "@?")] == '@';
}

static bool refuse_url(GError **error)
{
    return fail(error, "batch.config",
                "the PostgreSQL url is malformed\nhint: Write postgresql://USER:PASSWORD@HOST:PORT/NAME?OPTION=VALUE. "
                "In a password, write @ as %%40, / as %%2F, %% as %%25 and a space as %%20.");
}

char *postgres_locate(const char *url, GError **error)
{
    bool usable = (!has_stray_at_sign(url) && !strpbrk(url, " \t\r\n")) || refuse_url(error);
    return usable ? g_strdup(url) : NULL;
}

/* What libpq says about a bad URL may quote the password. */
static bool check_url(const char *url, GError **error)
{
    PQconninfoOption *options = pq.conninfoParse(url, NULL);
    pq.conninfoFree(options);
    return options || refuse_url(error);
}

static const char *class_of_refusal(PGPing ping, const char *message)
{
    /* A failed connection has no SQLSTATE to read. */
    if (ping == PQPING_REJECT || strstr(message, "too many") || strstr(message, "connection slots") ||
        strstr(message, "the database system is"))
        return SQL_SERVER_BUSY;
    return ping == PQPING_NO_RESPONSE ? SQL_CONNECTION_LOST : "batch.sql";
}

static bool open_socket(Postgres *db, GError **error)
{
    /* The URL overrides what stands before it. */
    const char *const names[] = {"connect_timeout", "fallback_application_name", "dbname", "client_encoding", NULL};
    g_autofree char *seconds = g_strdup_printf("%d", CONNECT_SECONDS);
    const char *const values[] = {seconds, "batchyard", db->base.database->address, "UTF8", NULL};
    Millis start = clock_monotonic();
    db->handle = pq.connectdbParams(names, values, true);
    if (pq.status(db->handle) == CONNECTION_OK)
        return true;
    bool silent = clock_monotonic() - start >= (Millis)(CONNECT_SECONDS - 1) * 1000;
    g_autofree char *cause = first_line(pq.errorMessage(db->handle));
    PGPing ping = silent ? PQPING_NO_RESPONSE : pq.pingParams(names, values, true);
    return fail(error, class_of_refusal(ping, cause), "%s", cause);
}

static void ignore_notice(void *unused, const char *message)
{
}

static bool set_up(Postgres *db, GError **error)
{
    pq.setNoticeProcessor(db->handle, ignore_notice, NULL);
    if (pq.setnonblocking(db->handle, true) != 0 || !pq.enterPipelineMode(db->handle))
        return postgres_fail_connection(db, error);
    g_autofree char *settings =
        g_strdup_printf("SELECT set_config(name, value, false) FROM (VALUES ('lock_timeout', '%d'),"
                        " ('synchronous_commit', 'off'), ('default_transaction_isolation', 'read committed'),"
                        " ('DateStyle', 'ISO'), ('bytea_output', 'hex'), ('standard_conforming_strings', 'on'),"
                        " ('tcp_keepalives_idle', '60')) AS wanted (name, value)",
                        (int)MIN(db->base.database->timeout, INT_MAX));
    return postgres_command(&db->base, settings, error) && postgres_wait(&db->base, error);
}

SqlConnection *postgres_connect(const SqlDatabase *database, bool read_only, GError **error)
{
    if (!libpq_load(error) || !check_url(database->address, error))
        return NULL;
    Postgres *db = g_new0(Postgres, 1);
    db->base = (SqlConnection){.database = database, .driver = &postgres_driver, .read_only = read_only};
    db->requests = g_array_new(false, false, sizeof(PostgresRequest));
    db->buffer = g_string_new(NULL);
    db->unused_statements = g_ptr_array_new_with_free_func(g_free);
    if (open_socket(db, error) && set_up(db, error))
        return &db->base;
    postgres_disconnect(&db->base);
    return NULL;
}

void postgres_disconnect(SqlConnection *connection)
{
    Postgres *db = (Postgres *)connection;
    pq.finish(db->handle);
    g_array_unref(db->requests);
    g_string_free(db->buffer, true);
    g_ptr_array_unref(db->unused_statements);
    g_free(db);
}
