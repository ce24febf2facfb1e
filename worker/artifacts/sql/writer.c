/* sqlWriter: the artifact, when it defers a commit, and how it finds the bad rows of a chunk. */
#include <string.h>

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/sql/courier.h"
#include "worker/artifacts/sql/settings.h"
#include "worker/artifacts/sql/spare.h"

enum {
    WARM_UP_ITEMS = 2000, /* good ones in a row, before a commit is deferred */
    QUICK_ITEM = 10,      /* microseconds to read and process one */
};

typedef struct {
    SqlSink sink;
    SqlCourier *courier;
    char *step_key;
    bool partitioned;
    bool finished; /* its last chunk is committed */
    size_t good_items;
    int64_t chunk_began; /* in microseconds */
} Writer;

/* Both databases speak of an ON CONFLICT clause, which the user never wrote, and only in words. */
static void explain_missing_index(BatchContext *ctx, GError **error)
{
    const char *key = batch_property(ctx, "upsert-key");
    if (!key || !sql_error_is(*error, "batch.sql") || !strstr((*error)->message, " ON CONFLICT "))
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    fail(error, "batch.sql",
         "%s\nhint: The property \"upsert-key\" needs a unique index on just its columns: CREATE UNIQUE INDEX name ON "
         "table (%s).",
         cause->message, key);
}

/* Raises the error, and frees it. */
static bool report(Writer *writer, BatchContext *ctx, GError *error)
{
    explain_missing_index(ctx, &error);
    sql_database_blame(writer->sink.database, &error);
    builtin_fail(ctx, error);
    if (sql_error_is(error, SQL_CONNECTION_LOST) || sql_error_is(error, SQL_FENCED_OUT))
        batch_claim_lost(ctx);
    g_error_free(error);
    return false;
}

/* Claiming */

/* The engine goes back to what the row holds, so it wants none of the items that are not committed. */
static void abandon_deferred(Writer *writer)
{
    const BatchItem *items = NULL;
    BatchBytes checkpoint = {0};
    while (sql_courier_take_back(writer->courier, &items, &checkpoint) > 0)
        continue;
    g_autoptr(GError) unwanted = sql_courier_take_error(writer->courier);
}

static bool claim(void *self, BatchContext *ctx, BatchBytes *saved)
{
    Writer *writer = self;
    SqlSink *sink = &writer->sink;
    abandon_deferred(writer);
    writer->finished = false;
    if (!sink->connection)
        sql_spare_take(sink, writer->step_key);
    g_autoptr(GError) error = NULL;
    BatchBytes sibling = {0};
    if (sql_sink_connect(sink, &error) && sql_checkpoint_claim(sink->checkpoint, ctx, saved, &error) &&
        (saved->size > 0 || sql_checkpoint_find_sibling(sink->checkpoint, ctx, &sibling, &error)))
        return batch_check_sibling(ctx, sibling);
    if (sink->connection)
        batch_claim_lost(ctx);
    sql_database_blame(sink->database, &error);
    return builtin_fail(ctx, error);
}

static bool open_writer(void *self, BatchContext *ctx, const BatchValue *position)
{
    Writer *writer = self;
    GError *error = NULL;
    writer->sink.target->close(writer->sink.target);
    return writer->sink.target->open(writer->sink.target, writer->sink.connection, &error) ||
           report(writer, ctx, error);
}

/* Writing */

static bool write_around_fault(Writer *writer, BatchContext *ctx, size_t first, size_t count, GError *fault);

static bool write_part(Writer *writer, BatchContext *ctx, size_t first, size_t count)
{
    GError *error = NULL;
    if (!sql_sink_try(&writer->sink, first, count, &error))
        return write_around_fault(writer, ctx, first, count, error);
    return sql_end(writer->sink.connection, true, false, &error) || report(writer, ctx, error);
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
    GError *fault = NULL, *error = sql_courier_take_error(writer->courier);
    /* This leaves a transaction open, which is not for the courier to end. */
    writer->good_items = 0;
    if (!error && count == 0)
        return true;
    if (error || !sql_sink_take(&writer->sink, items, count, &error))
        return report(writer, ctx, error);
    if (sql_sink_try(&writer->sink, 0, count, &fault))
        return true;
    if (!sql_error_is(fault, "batch.data"))
        return report(writer, ctx, fault);

    if (!sql_begin(writer->sink.connection, &error)) {
        g_error_free(fault);
        report(writer, ctx, error);
    } else if (write_around_fault(writer, ctx, 0, count, fault)) {
        return true;
    }
    sql_undo(writer->sink.connection);
    return false;
}

/* Committing */

static bool commit_chunk(void *self, BatchContext *ctx, const BatchCommit *commit)
{
    Writer *writer = self;
    GError *error = NULL;
    bool committed = sql_sink_commit(&writer->sink, commit, &error);
    writer->finished = committed && commit->last;
    return committed || report(writer, ctx, error);
}

/* Deferring pays only while rows are good and come quickly, and slower ones may be talking to whoever reads the table.
 * Chunks that share a transaction hold their locks together, which could make new deadlocks where rows are locked;
 * and they are checked together, so whether a late check refused a row would be a matter of timing. */
static bool is_worth_deferring(const Writer *writer, const BatchItem *items, size_t count)
{
    const SqlSink *sink = &writer->sink;
    bool worth = writer->good_items >= WARM_UP_ITEMS && !sink->target->checks_late &&
                 (sink->database->driver->local || sink->target->only_inserts) &&
                 g_get_monotonic_time() - writer->chunk_began <= QUICK_ITEM * (int64_t)count;
    for (size_t i = 0; worth && i < count; i++)
        worth = sql_item_is_plain(&items[i]);
    return worth;
}

static BatchCommitted deliver(Writer *writer, BatchContext *ctx, const BatchItem *items, size_t count,
                              const BatchCommit *commit)
{
    if (commit->deferrable && is_worth_deferring(writer, items, count))
        return sql_courier_post(writer->courier, items, count, commit) ? BATCH_COMMITTED : BATCH_COMMIT_DECLINED;
    if (!sql_courier_wait(writer->courier) || count == 0 || writer->sink.connection->depth > 0)
        return BATCH_COMMIT_DECLINED;
    GError *error = NULL;
    if (sql_sink_deliver(&writer->sink, items, count, commit, &error))
        return BATCH_COMMITTED;
    if (sql_error_is(error, "batch.data")) {
        g_error_free(error);
        return BATCH_COMMIT_DECLINED;
    }
    report(writer, ctx, error);
    return BATCH_COMMIT_FAILED;
}

static BatchCommitted write_and_commit(void *self, BatchContext *ctx, const BatchItem *items, size_t count,
                                       const BatchCommit *commit)
{
    Writer *writer = self;
    BatchCommitted result = deliver(writer, ctx, items, count, commit);
    writer->finished = result == BATCH_COMMITTED && commit->last;
    writer->good_items += result == BATCH_COMMITTED ? count : 0;
    writer->chunk_began = g_get_monotonic_time();
    return result;
}

static size_t take_back(void *self, BatchContext *ctx, const BatchItem **items, BatchBytes *checkpoint)
{
    return sql_courier_take_back(((Writer *)self)->courier, items, checkpoint);
}

static void rollback(void *self, BatchContext *ctx)
{
    Writer *writer = self;
    abandon_deferred(writer);
    if (writer->sink.connection)
        sql_undo_all(writer->sink.connection);
}

/* The artifact */

static void destroy(void *self)
{
    Writer *writer = self;
    sql_courier_free(writer->courier);
    /* Whoever claims a row ends the session that it names, so only a finished partition's can be used again. */
    if (writer->partitioned && writer->finished && !writer->sink.database->driver->local)
        sql_spare_keep(&writer->sink, writer->step_key);
    sql_sink_clear(&writer->sink);
    g_free(writer->step_key);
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
    writer->sink.database = sql_database_of(ctx, "sqlWriter", error);
    if (!writer->sink.database)
        return false;
    batch_claim_patience(ctx, (double)writer->sink.database->timeout / 1000);
    const SqlDriver *driver = writer->sink.database->driver;
    batch_declare(ctx, driver->local ? BATCH_LOCAL_TARGET : BATCH_TARGET, "url", writer->sink.database->address);
    writer->sink.target = read_target(ctx, &driver->syntax, error);
    return writer->sink.target;
}

static void *create(BatchContext *ctx)
{
    g_autoptr(GError) error = NULL;
    Writer *writer = g_new0(Writer, 1);
    writer->step_key = g_strdup(batch_attempt(ctx)->step_key);
    writer->partitioned = builtin_in_partition(ctx);
    writer->courier = sql_courier_new(&writer->sink);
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
    .take_back = take_back,
};
