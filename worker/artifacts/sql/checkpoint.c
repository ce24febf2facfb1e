#include "worker/artifacts/sql/checkpoint.h"

#include <string.h>

#include "common/fault_point.h"
#include "common/value.h"

#define RETENTION ((Millis)90 * 24 * 60 * 60 * 1000)
#define SUBJECT "table \"batch_checkpoint\""
#define WHERE_KEY " WHERE step_key = ? AND generation = ? AND partition_number = ?"

struct SqlCheckpoint {
    SqlConnection *connection;
    SqlName table;
    SqlStatement *advance;
    /* The row, as we left it. */
    BatchValue step_key, generation, partition, attempt;
    int64_t commits;
};

G_GNUC_PRINTF(4, 5)
static SqlStatement *prepare(SqlCheckpoint *checkpoint, bool fence, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *marked = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = sql_replace_marks(&checkpoint->connection->driver->syntax, marked);
    return sql_prepare(checkpoint->connection, &(SqlSource){.text = text, .subject = SUBJECT, .fence = fence}, error);
}

static bool make_table(SqlCheckpoint *checkpoint, GError **error)
{
    /* Even with IF NOT EXISTS, CREATE needs a right that our role may lack. */
    SqlConnection *connection = checkpoint->connection;
    g_auto(SqlLayout) layout = {0};
    if (!connection->driver->describe(connection, &checkpoint->table, &layout, error))
        return false;
    if (layout.count > 0)
        return true;

    g_autofree char *create =
        g_strdup_printf("CREATE TABLE IF NOT EXISTS %s (step_key TEXT NOT NULL, generation BIGINT NOT NULL,"
                        " partition_number BIGINT NOT NULL, attempt BIGINT NOT NULL, commits BIGINT NOT NULL,"
                        " checkpoint %s, session TEXT, finished BOOLEAN NOT NULL, changed_at BIGINT NOT NULL,"
                        " PRIMARY KEY (step_key, generation, partition_number))",
                        checkpoint->table.quoted, connection->driver->types[BATCH_BYTES]);
    bool sent = sql_begin(connection, error) && sql_command(connection, connection->driver->lock_definitions, error) &&
                sql_command(connection, create, error);
    return sql_end(connection, sent, false, error) || sql_blame(&(SqlSource){.subject = SUBJECT}, -1, error);
}

SqlCheckpoint *sql_checkpoint_open(SqlConnection *connection, const char *schema, GError **error)
{
    SqlCheckpoint *checkpoint = g_new0(SqlCheckpoint, 1);
    checkpoint->connection = connection;
    sql_name_init(&checkpoint->table, schema, "batch_checkpoint");
    if (make_table(checkpoint, error))
        checkpoint->advance = prepare(checkpoint, true, error,
                                      "UPDATE %s SET commits = commits + 1, checkpoint = ?, finished = ?,"
                                      " changed_at = ?" WHERE_KEY " AND attempt = ? AND commits = ?",
                                      checkpoint->table.quoted);
    if (!checkpoint->advance)
        g_clear_pointer(&checkpoint, sql_checkpoint_free);
    return checkpoint;
}

void sql_checkpoint_free(SqlCheckpoint *checkpoint)
{
    sql_statement_free(checkpoint->advance);
    sql_name_clear(&checkpoint->table);
    g_free(checkpoint);
}

/* A frozen holder cannot commit once we have the row, but it would keep its locks on the rows that we must write. */
static bool end_holder(SqlCheckpoint *checkpoint, GError **error)
{
    const char *end_session = checkpoint->connection->driver->end_session;
    if (!end_session)
        return true;
    g_autoptr(SqlStatement) end = prepare(checkpoint, false, error, "%s(SELECT session FROM %s" WHERE_KEY ")",
                                          end_session, checkpoint->table.quoted);
    BatchValue key[] = {checkpoint->step_key, checkpoint->generation, checkpoint->partition};
    return end && sql_send(end, key, NULL, error) && sql_wait(checkpoint->connection, error);
}

/* All is prepared before the transaction and sent at once, so that we cannot freeze while we hold the row's lock: until
 * it commits, nobody could tell whose session to end. */
static bool take_row(SqlCheckpoint *checkpoint, SqlRows *rows, GError **error)
{
    SqlConnection *connection = checkpoint->connection;
    const char *session = connection->driver->this_session;
    g_autoptr(SqlStatement) take =
        prepare(checkpoint, false, error,
                "INSERT INTO %s AS held (step_key, generation, partition_number, attempt, commits, session, finished,"
                " changed_at) VALUES (?, ?, ?, ?, 0, %s, false, ?) ON CONFLICT (step_key, generation, partition_number)"
                " DO UPDATE SET attempt = excluded.attempt, commits = held.commits + 1, session = excluded.session,"
                " changed_at = excluded.changed_at RETURNING commits, checkpoint",
                checkpoint->table.quoted, session ? session : "NULL");
    if (!take)
        return false;
    BatchValue row[] = {checkpoint->step_key, checkpoint->generation, checkpoint->partition, checkpoint->attempt,
                        batch_int(clock_wall())};
    return sql_end(connection, sql_begin(connection, error) && sql_send(take, row, rows, error), true, error);
}

/* It spares this step's own rows: their time is up only once nothing works on the step any more. */
static bool prune(SqlCheckpoint *checkpoint, GError **error)
{
    SqlConnection *connection = checkpoint->connection;
    g_autoptr(SqlStatement) remove =
        prepare(checkpoint, false, error, "DELETE FROM %s WHERE finished AND changed_at < ? AND step_key <> ?",
                checkpoint->table.quoted);
    BatchValue values[] = {batch_int(clock_wall() - RETENTION), checkpoint->step_key};
    return remove &&
           sql_end(connection, sql_begin(connection, error) && sql_send(remove, values, NULL, error), false, error);
}

static BatchBytes copy_bytes(BatchContext *ctx, const BatchValue *value)
{
    size_t size = value->length;
    return (BatchBytes){size ? memcpy(batch_alloc(ctx, size), value->as.text, size) : NULL, size};
}

bool sql_checkpoint_claim(SqlCheckpoint *checkpoint, BatchContext *ctx, BatchBytes *saved, GError **error)
{
    /* Pruning reads the whole table, so only one partition of a step does it. */
    const BatchAttempt *attempt = batch_attempt(ctx);
    bool prunes = attempt->partition == 0 && checkpoint->attempt.type == BATCH_NULL;
    checkpoint->step_key = value_of_string(attempt->step_key);
    checkpoint->generation = batch_int((int64_t)attempt->generation);
    checkpoint->partition = batch_int(attempt->partition);
    checkpoint->attempt = batch_int((int64_t)attempt->id);

    FAULT_POINT("claim.before");
    g_auto(SqlRows) rows = {0};
    if ((prunes && !prune(checkpoint, error)) || !end_holder(checkpoint, error) || !take_row(checkpoint, &rows, error))
        return false;
    if (rows.count == 0)
        return sql_fail_fenced_out(error);
    const BatchValue *row = sql_rows_at(&rows, 0);
    checkpoint->commits = row[0].as.integer;
    *saved = copy_bytes(ctx, &row[1]);
    return true;
}

bool sql_checkpoint_find_sibling(SqlCheckpoint *checkpoint, BatchContext *ctx, BatchBytes *saved, GError **error)
{
    g_autoptr(SqlStatement) find =
        prepare(checkpoint, false, error,
                "SELECT checkpoint FROM %s WHERE step_key = ? AND generation = ? AND checkpoint IS NOT NULL LIMIT 1",
                checkpoint->table.quoted);
    BatchValue key[] = {checkpoint->step_key, checkpoint->generation};
    g_auto(SqlRows) rows = {0};
    if (!find || !sql_send(find, key, &rows, error) || !sql_wait(checkpoint->connection, error))
        return false;
    *saved = rows.count ? copy_bytes(ctx, sql_rows_at(&rows, 0)) : (BatchBytes){0};
    return true;
}

bool sql_checkpoint_advance(SqlCheckpoint *checkpoint, const BatchCommit *commit, GError **error)
{
    BatchValue values[] = {batch_bytes(commit->checkpoint.data, commit->checkpoint.size),
                           batch_bool(commit->last),
                           batch_int(clock_wall()),
                           checkpoint->step_key,
                           checkpoint->generation,
                           checkpoint->partition,
                           checkpoint->attempt,
                           batch_int(checkpoint->commits)};
    return sql_send(checkpoint->advance, values, NULL, error);
}

bool sql_checkpoint_commit(SqlCheckpoint *checkpoint, const BatchCommit *commit, GError **error)
{
    FAULT_POINT("sql.commit");
    if (!sql_end(checkpoint->connection, sql_checkpoint_advance(checkpoint, commit, error), commit->durable, error))
        return false;
    checkpoint->commits++;
    return true;
}
