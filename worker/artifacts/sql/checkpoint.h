/* checkpoint.h: one partition's row in the batch_checkpoint table, which commits together with its data. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/sql/database.h"

typedef struct SqlCheckpoint SqlCheckpoint;

/* `schema` may be NULL. Makes the table if it is missing. */
SqlCheckpoint *sql_checkpoint_open(SqlConnection *connection, const char *schema, GError **error);
void sql_checkpoint_free(SqlCheckpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlCheckpoint, sql_checkpoint_free)

/* Durably takes the attempt's row, and gives what it holds, in chunk memory. Safe to repeat. */
bool sql_checkpoint_claim(SqlCheckpoint *checkpoint, BatchContext *ctx, BatchBytes *saved, GError **error);

/* After a claim: gives what any one row of the same step and generation holds, in chunk memory. */
bool sql_checkpoint_find_sibling(SqlCheckpoint *checkpoint, BatchContext *ctx, BatchBytes *saved, GError **error);

/* Updates the row in the open transaction. Fails, at the latest when that commits, with SQL_FENCED_OUT if the row is
 * not as our last claim or commit left it. */
bool sql_checkpoint_advance(SqlCheckpoint *checkpoint, const BatchCommit *commit, GError **error);

/* The same, and commits the transaction, or else rolls it back. It may then be tried again with no new claim. */
bool sql_checkpoint_commit(SqlCheckpoint *checkpoint, const BatchCommit *commit, GError **error);
