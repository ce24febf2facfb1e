/* PostgreSQL's URLs, and opening and closing a session. */
#include <string.h>

#include "common/error.h"
#include "worker/artifacts/sql/postgres_session.h"

#define CONNECT_SECONDS 5

/* libpq would take the rest of such a password for the host or the database, and quote it in its messages. */
static bool has_stray_at_sign(const char *url)
{
    const char *end_of_user = strpbrk(strstr(url, "://") + strlen("://"), "@/");
    return end_of_user && end_of_user[1 + strcspn(end_of_user + 1, "@?")] == '@';
}

static bool refuse_url(GError **error)
{
    return fail(error, "batch.config",
                "the PostgreSQL url is malformed\nhint: Write postgresql://USER@HOST:PORT/NAME?OPTION=VALUE, "
                "with any :PASSWORD after the user. In a password, write @ as %%40, / as %%2F, %% as %%25 and a space "
                "as %%20.");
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

/* The URL overrides what stands before it. */
static const char *const option_names[] = {"connect_timeout", "keepalives_idle", "fallback_application_name",
                                           "dbname",          "client_encoding", NULL};
#define OPTION_VALUES(database) \
    ((const char *const[]){G_STRINGIFY(CONNECT_SECONDS), "60", "batchyard", (database)->address, "UTF8", NULL})

static PGPing ping(const SqlDatabase *database)
{
    return pq.pingParams(option_names, OPTION_VALUES(database), true);
}

bool postgres_is_there(const SqlDatabase *database)
{
    return ping(database) != PQPING_NO_RESPONSE;
}

static bool open_socket(Postgres *db, GError **error)
{
    Millis start = clock_monotonic();
    db->handle = pq.connectdbParams(option_names, OPTION_VALUES(db->base.database), true);
    if (pq.status(db->handle) == CONNECTION_OK)
        return true;
    bool silent = clock_monotonic() - start >= (Millis)(CONNECT_SECONDS - 1) * 1000;
    g_autofree char *cause = postgres_first_line(pq.errorMessage(db->handle));
    return fail(error, class_of_refusal(silent ? PQPING_NO_RESPONSE : ping(db->base.database), cause), "%s", cause);
}

static void ignore_notice(void *unused, const char *message)
{
}

/* A scan that joined another one halfway would give its rows in a new order, and a restart could not follow it. */
static bool set_up_reading(Postgres *db, GError **error)
{
    static const char query[] = "SELECT EXISTS (SELECT FROM pg_collation WHERE NOT collisdeterministic),"
                                " set_config('synchronize_seqscans', 'off', false),"
                                " set_config('cursor_tuple_fraction', '1', false)";
    g_auto(SqlRows) rows = {0};
    int sent = pq.sendQueryParams(db->handle, query, 0, NULL, NULL, NULL, NULL, 0);
    if (!postgres_expect(db, sent, (PostgresRequest){.rows = &rows}, error) || !postgres_wait(&db->base, error))
        return false;
    db->loose_text = sql_rows_at(&rows, 0)->as.integer;
    return true;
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
                        " ('extra_float_digits', '1'), ('tcp_keepalives_idle', '60')) AS wanted (name, value)",
                        (int)MIN(db->base.database->timeout, INT_MAX));
    return postgres_command(&db->base, settings, error) &&
           (db->base.read_only ? set_up_reading(db, error) : postgres_wait(&db->base, error));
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
