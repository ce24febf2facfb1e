/* sqlWriter: the artifact, its transactions, and how it finds the bad rows of a chunk. */
#include <string.h>

#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/sql/checkpoint.h"
#include "worker/artifacts/sql/settings.h"
#include "worker/artifacts/sql/target.h"

#define RECONNECT_SECONDS 0.1

typedef struct {
    SqlDatabase *database;
    SqlTarget *target;
    SqlConnection *connection;
    SqlCheckpoint *checkpoint;
    bool was_connected;
    /* The chunk being written. */
    const BatchItem *items;
    GArray *records; /* of BatchValue: each item as a record, or null if it is none */
    bool all_records;
} Writer;

/* Raises the error, and frees it. */
static bool report(Writer *writer, BatchContext *ctx, GError *error)
{
    sql_database_blame(writer->database, &error);
    builtin_fail(ctx, error);
    if (sql_error_is(error, SQL_CONNECTION_LOST) || sql_error_is(error, SQL_FENCED_OUT))
        batch_claim_lost(ctx);
    g_error_free(error);
    return false;
}

/* Claiming */

static void disconnect(Writer *writer)
{
    if (writer->target)
        writer->target->close(writer->target);
    g_clear_pointer(&writer->checkpoint, sql_checkpoint_free);
    g_clear_pointer(&writer->connection, sql_disconnect);
}

static bool connect_if_needed(Writer *writer, GError **error)
{
    if (writer->checkpoint)
        sql_undo_all(writer->connection);
    if (writer->checkpoint && !writer->connection->broken)
        return true;
    disconnect(writer);
    writer->connection = sql_connect(writer->database, false, error);
    if (!writer->connection)
        return false;
    writer->was_connected = true;
    writer->checkpoint = sql_checkpoint_open(writer->connection, writer->target->schema, error);
    return writer->checkpoint;
}

/* A server that was never there is most likely a wrong address, which nobody should have to wait for. */
static bool is_worth_waiting_out(const Writer *writer, const GError *error)
{
    return sql_error_is(error, writer->was_connected ? "batch.transient" : SQL_SERVER_BUSY);
}

static bool claim(void *self, BatchContext *ctx, BatchBytes *saved)
{
    Writer *writer = self;
    Millis deadline = clock_monotonic() + writer->database->timeout;
    for (bool first = true;; first = false) {
        g_autoptr(GError) error = NULL;
        BatchBytes sibling = {0};
        if (connect_if_needed(writer, &error) && sql_checkpoint_claim(writer->checkpoint, ctx, saved, &error) &&
            (saved->size > 0 || sql_checkpoint_find_sibling(writer->checkpoint, ctx, &sibling, &error)))
            return batch_check_sibling(ctx, sibling);
        sql_database_blame(writer->database, &error);
        if (!is_worth_waiting_out(writer, error) || clock_monotonic() >= deadline)
            return builtin_fail(ctx, error);
        if (first)
            batch_log(ctx, "%s; trying again", error->message);
        else if (!batch_sleep(ctx, RECONNECT_SECONDS))
            return builtin_fail(ctx, error);
    }
}

static bool open_writer(void *self, BatchContext *ctx, const BatchValue *position)
{
    Writer *writer = self;
    GError *error = NULL;
    writer->target->close(writer->target);
    return writer->target->open(writer->target, writer->connection, &error) || report(writer, ctx, error);
}

/* Items as records */

static BatchValue record_of_map(BatchContext *ctx, const BatchValue *map)
{
    size_t count = map->length / 2;
    const char **names = batch_alloc(ctx, count * sizeof *names);
    for (size_t i = 0; i < count; i++) {
        const BatchValue *key = &map->as.many.values[2 * i];
        if (key->type != BATCH_TEXT || key->length == 0 || memchr(key->as.text, '\0', key->length))
            return (BatchValue){0};
        char *name = batch_alloc(ctx, (size_t)key->length + 1);
        *(char *)mempcpy(name, key->as.text, key->length) = '\0';
        names[i] = name;
    }
    BatchValue record;
    BatchValue *values = batch_record(ctx, batch_schema(names, count), &record);
    for (size_t i = 0; i < count; i++)
        values[i] = map->as.many.values[2 * i + 1];
    record.scale = 1;
    return record;
}

static bool take_items(Writer *writer, BatchContext *ctx, const BatchItem *items, size_t count, GError **error)
{
    writer->items = items;
    writer->all_records = true;
    BatchValue *records = (BatchValue *)g_array_set_size(writer->records, (guint)count)->data;
    for (size_t i = 0; i < count; i++) {
        records[i] = items[i].value.type == BATCH_MAP ? record_of_map(ctx, &items[i].value) : items[i].value;
        if (records[i].type != BATCH_RECORD || records[i].as.many.schema->count == 0) {
            records[i] = (BatchValue){0};
            writer->all_records = false;
        }
    }
    return !writer->target->expect || writer->target->expect(writer->target, records, count, error);
}

static bool send_rows(Writer *writer, size_t first, size_t count, GError **error)
{
    const BatchValue *records = &g_array_index(writer->records, BatchValue, first);
    for (size_t i = 0; !writer->all_records && i < count; i++)
        if (records[i].type == BATCH_NULL)
            return fail(error, "batch.data.value", "the item is %s, but a row needs one or more named fields",
                        value_type_name(writer->items[first + i].value.type));
    return writer->target->send(writer->target, records, count, error);
}

/* Writing */

/* Writes all these rows or none. If it succeeds, the transaction or savepoint that it began is still open. */
static bool try_rows(Writer *writer, size_t first, size_t count, GError **error)
{
    SqlConnection *connection = writer->connection;
    g_autoptr(GError) fault = NULL;
    if (sql_begin(connection, &fault) && send_rows(writer, first, count, &fault) && sql_wait(connection, &fault))
        return true;
    if (!sql_undo(connection) && sql_error_is(fault, "batch.data"))
        return fail(error, connection->driver->local ? "batch.sql" : SQL_CONNECTION_LOST,
                    "%s; the whole transaction ended with it, so the row cannot be skipped", fault->message);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

static bool write_around_fault(Writer *writer, BatchContext *ctx, size_t first, size_t count, GError *fault);

static bool write_part(Writer *writer, BatchContext *ctx, size_t first, size_t count)
{
    GError *error = NULL;
    if (!try_rows(writer, first, count, &error))
        return write_around_fault(writer, ctx, first, count, error);
    return sql_end(writer->connection, true, false, &error) || report(writer, ctx, error);
}

/* These rows failed together, with `fault`, which this takes. Halving finds each bad one in a few tries, in order. */
static bool write_around_fault(Writer *writer, BatchContext *ctx, size_t first, size_t count, GError *fault)
{
    if (!sql_error_is(fault, "batch.data"))
        return report(writer, ctx, fault);
    if (count == 1) {
        report(writer, ctx, fault);
        return batch_refuse(ctx, first);
    }
    g_error_free(fault);
    size_t half = count / 2;
    return write_part(writer, ctx, first, half) && write_part(writer, ctx, first + half, count - half);
}

static bool write_items(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    Writer *writer = self;
    GError *fault = NULL, *error = NULL;
    if (count == 0)
        return true;
    if (!take_items(writer, ctx, items, count, &error))
        return report(writer, ctx, error);
    if (try_rows(writer, 0, count, &fault))
        return true;
    if (!sql_error_is(fault, "batch.data"))
        return report(writer, ctx, fault);

    if (!sql_begin(writer->connection, &error)) {
        g_error_free(fault);
        report(writer, ctx, error);
    } else if (write_around_fault(writer, ctx, 0, count, fault)) {
        return true;
    }
    sql_undo(writer->connection);
    return false;
}

/* Committing */

static bool commit_rows(Writer *writer, const BatchCommit *commit, GError **error)
{
    SqlConnection *connection = writer->connection;
    bool ready = connection->depth > 0 || sql_begin(connection, error);
    while (ready && connection->depth > 1)
        ready = sql_end(connection, true, false, error);
    if (!ready)
        sql_undo_all(connection);
    return ready && sql_checkpoint_commit(writer->checkpoint, commit, error);
}

static bool commit_chunk(void *self, BatchContext *ctx, const BatchCommit *commit)
{
    GError *error = NULL;
    return commit_rows(self, commit, &error) || report(self, ctx, error);
}

static BatchCommitted write_and_commit(void *self, BatchContext *ctx, const BatchItem *items, size_t count,
                                       const BatchCommit *commit)
{
    Writer *writer = self;
    GError *error = NULL;
    if (count == 0 || writer->connection->depth > 0)
        return BATCH_COMMIT_DECLINED;
    if (take_items(writer, ctx, items, count, &error) && sql_begin(writer->connection, &error) &&
        send_rows(writer, 0, count, &error) && commit_rows(writer, commit, &error))
        return BATCH_COMMITTED;
    sql_undo_all(writer->connection);
    if (sql_error_is(error, "batch.data")) {
        g_error_free(error);
        return BATCH_COMMIT_DECLINED;
    }
    report(writer, ctx, error);
    return BATCH_COMMIT_FAILED;
}

static void rollback(void *self, BatchContext *ctx)
{
    Writer *writer = self;
    if (writer->connection)
        sql_undo_all(writer->connection);
}

/* The artifact */

static void destroy(void *self)
{
    Writer *writer = self;
    disconnect(writer);
    if (writer->target)
        writer->target->free(writer->target);
    g_clear_pointer(&writer->database, sql_database_free);
    g_array_unref(writer->records);
    g_free(writer);
}

static SqlTarget *read_target(BatchContext *ctx, const SqlSyntax *syntax, GError **error)
{
    if (!batch_property(ctx, "statement"))
        return sql_table_target_new(ctx, syntax, error);
    if (!batch_property(ctx, "table") && !batch_property(ctx, "route") && !batch_property(ctx, "upsert-key") &&
        !batch_property_bool(ctx, "create"))
        return sql_statement_target_new(ctx, syntax, error);
    fail(error, "batch.config", "with a statement, sqlWriter takes none of table, create, upsert-key and route");
    return NULL;
}

static bool configure(Writer *writer, BatchContext *ctx, GError **error)
{
    writer->database = sql_database_of(ctx, "sqlWriter", error);
    if (!writer->database)
        return false;
    const SqlDriver *driver = writer->database->driver;
    batch_declare(ctx, driver->local ? BATCH_LOCAL_TARGET : BATCH_TARGET, "url", writer->database->address);
    writer->target = read_target(ctx, &driver->syntax, error);
    return writer->target;
}

static void *create(BatchContext *ctx)
{
    g_autoptr(GError) error = NULL;
    Writer *writer = g_new0(Writer, 1);
    writer->records = g_array_new(false, false, sizeof(BatchValue));
    if (configure(writer, ctx, &error))
        return writer;
    builtin_fail(ctx, error);
    destroy(writer);
    return NULL;
}

const BatchArtifact sql_writer = {
    .size = sizeof(BatchArtifact),
    .name = "sqlWriter",
    .properties = sql_writer_properties,
    .create = create,
    .destroy = destroy,
    .writer = &(const BatchWriter){.open = open_writer, .write = write_items},
    .transactional =
        &(const BatchTransactional){
            .claim = claim, .commit = commit_chunk, .rollback = rollback, .write_and_commit = write_and_commit},
};
