/* sink.h: a sqlWriter's connection, and its transactions of rows and a checkpoint. Any one thread may use it. */
#pragma once
#include "worker/artifacts/sql/checkpoint.h"
#include "worker/artifacts/sql/records.h"
#include "worker/artifacts/sql/target.h"

typedef struct {
    SqlDatabase *database;
    SqlTarget *target;
    SqlConnection *connection;
    SqlCheckpoint *checkpoint;
    SqlRecords records; /* of the items being written */
} SqlSink;

/* Undoes any transaction, and connects unless the connection is still good. */
bool sql_sink_connect(SqlSink *sink, GError **error);
void sql_sink_clear(SqlSink *sink);

/* Before the items' transaction begins, as it may change a table. They are lent until they are written. */
bool sql_sink_take(SqlSink *sink, const BatchItem *items, size_t count, GError **error);

/* Writes all of these items or none. If it succeeds, the transaction or savepoint that it began is still open. */
bool sql_sink_try(SqlSink *sink, size_t first, size_t count, GError **error);

/* Commits what is written, if anything is, with the checkpoint. */
bool sql_sink_commit(SqlSink *sink, const BatchCommit *commit, GError **error);

/* Takes, writes and commits, in one round trip where the database allows it. A failure leaves no transaction open. */
bool sql_sink_deliver(SqlSink *sink, const BatchItem *items, size_t count, const BatchCommit *commit, GError **error);
