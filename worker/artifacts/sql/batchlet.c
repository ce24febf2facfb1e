/* sqlBatchlet: statements that commit together with a marker, which is a finished row of batch_checkpoint. */
#include "common/collections.h"
#include "common/fault_point.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/sql/checkpoint.h"
#include "worker/artifacts/sql/script.h"
#include "worker/artifacts/sql/settings.h"

#define MARKER "done"

/* An attempt that was given up may still take the row late, and end our session. */
enum { MOST_TRIES = 3 };

typedef struct {
    SqlDatabase *database;
    GPtrArray *statements;
} Batchlet;

static void explain(const Batchlet *batchlet, const SqlScriptStatement *statement, GError **error)
{
    if (sql_error_is(*error, SQL_NEEDS_NO_TRANSACTION)) {
        g_autoptr(GError) cause = g_steal_pointer(error);
        fail(error, "batch.sql",
             "%s\nhint: sqlBatchlet has one transaction, so that it takes effect once. Run this with commandBatchlet "
             "and psql.",
             cause->message);
    }
    if (batchlet->statements->len > 1)
        g_prefix_error(error, "line %u of ", statement->line);
}

static bool run_phase(const Batchlet *batchlet, SqlConnection *connection, SqlPhase phase, GError **error)
{
    FOR_EACH (const SqlScriptStatement, statement, batchlet->statements) {
        SqlRequest request = sql_request_of(statement->text, statement->arguments);
        if (statement->phase != phase)
            continue;
        if (sql_is_cancelled(batchlet->database))
            return sql_fail_cancelled(error);
        if (!sql_run(connection, &request, NULL, error)) {
            g_prefix_error(error, "the statement: ");
            explain(batchlet, statement, error);
            return false;
        }
    }
    return true;
}

/* The marker goes first, since the statements may change what its table's name means. */
static bool commit_with_marker(const Batchlet *batchlet, SqlConnection *connection, SqlCheckpoint *checkpoint,
                               GError **error)
{
    BatchCommit marker = {.checkpoint = {MARKER, sizeof MARKER - 1}, .last = true};
    if (!run_phase(batchlet, connection, SQL_BEFORE, error))
        return false;
    bool ran = sql_begin(connection, error) && sql_checkpoint_advance(checkpoint, &marker, error) &&
               sql_wait(connection, error) && run_phase(batchlet, connection, SQL_WITHIN, error);
    FAULT_POINT("sql.commit");
    return sql_end(connection, ran, true, error);
}

static bool take_effect_once(const Batchlet *batchlet, BatchContext *ctx, SqlConnection *connection, GError **error)
{
    g_autoptr(SqlCheckpoint) checkpoint = sql_checkpoint_open(connection, NULL, error);
    BatchBytes marker = {0};
    if (!checkpoint || !sql_checkpoint_claim(checkpoint, ctx, &marker, error))
        return false;
    if (marker.size == 0)
        return batch_confirm(ctx) && commit_with_marker(batchlet, connection, checkpoint, error);
    batch_log(ctx, "the statement has already taken effect in this job instance, and is not run again");
    return true;
}

static bool needs_transaction(const Batchlet *batchlet)
{
    FOR_EACH (const SqlScriptStatement, statement, batchlet->statements)
        if (statement->phase == SQL_WITHIN)
            return true;
    return false;
}

/* Fails with no error if this attempt no longer stands. */
static bool run_script(const Batchlet *batchlet, BatchContext *ctx, bool *may_retry, GError **error)
{
    SqlConnection *connection = sql_connect(batchlet->database, false, error);
    bool ran = connection && (!needs_transaction(batchlet) || take_effect_once(batchlet, ctx, connection, error)) &&
               run_phase(batchlet, connection, SQL_AFTER, error);
    *may_retry =
        connection && *error && (sql_error_is(*error, SQL_CONNECTION_LOST) || sql_error_is(*error, SQL_FENCED_OUT));
    g_clear_pointer(&connection, sql_disconnect);
    return ran;
}

static bool process(void *self, BatchContext *ctx, BatchCall *call)
{
    const Batchlet *batchlet = self;
    for (int tries = 1;; tries++) {
        g_autoptr(GError) error = NULL;
        bool may_retry = false;
        if (run_script(batchlet, ctx, &may_retry, &error))
            return true;
        if (!error)
            return false;
        sql_database_blame(batchlet->database, &error);
        if (!may_retry || tries == MOST_TRIES)
            return builtin_fail(ctx, error);
        batch_log(ctx, "%s; trying again", error->message);
        /* An attempt that was given up must not take the row back from the one that replaced it. */
        if (!batch_confirm(ctx))
            return false;
    }
}

static bool is_stopping(void *ctx)
{
    return batch_stopping(ctx);
}

static bool configure(Batchlet *batchlet, BatchContext *ctx, GError **error)
{
    SqlDatabase *database = batchlet->database = sql_database_of(ctx, "sqlBatchlet", error);
    if (!database)
        return false;
    database->patient = true;
    database->cancelled = is_stopping;
    database->asker = ctx;
    batch_declare(ctx, database->driver->local ? BATCH_LOCAL_TARGET : BATCH_TARGET, "url", database->address);

    const SqlSyntax *syntax = &database->driver->syntax;
    g_autofree char *text = sql_text_of(ctx, "statement", syntax, SQL_BARE_IS_VALUE, error);
    batchlet->statements = text ? sql_script_parse(syntax, text, error) : NULL;
    if (!batchlet->statements)
        return false;
    FOR_EACH (SqlScriptStatement, statement, batchlet->statements) {
        g_autofree char *named = statement->text;
        statement->text = sql_bind_parameters(ctx, syntax, named, false, statement->arguments, error);
        if (!statement->text)
            return false;
    }
    return batchlet->statements->len > 0 || fail(error, "batch.config", "the statement of sqlBatchlet holds no SQL");
}

static void destroy(void *self)
{
    Batchlet *batchlet = self;
    g_clear_pointer(&batchlet->database, sql_database_free);
    g_clear_pointer(&batchlet->statements, g_ptr_array_unref);
    g_free(batchlet);
}

static void *create(BatchContext *ctx)
{
    g_autoptr(GError) error = NULL;
    Batchlet *batchlet = g_new0(Batchlet, 1);
    if (configure(batchlet, ctx, &error))
        return batchlet;
    builtin_fail(ctx, error);
    destroy(batchlet);
    return NULL;
}

const BatchArtifact sql_batchlet = {
    .size = sizeof(BatchArtifact),
    .name = "sqlBatchlet",
    .properties = sql_batchlet_properties,
    .create = create,
    .destroy = destroy,
    .methods[BATCH_PROCESS] = process,
    .repeatable = true,
};
