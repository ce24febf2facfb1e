/* target.h: where a writer's items go: into tables, or through the user's own statement. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/sql/database.h"

typedef struct SqlTarget SqlTarget;

/* Each kind of target begins with this. */
struct SqlTarget {
    const char *schema; /* where the checkpoint belongs, or NULL */
    bool only_inserts;  /* so it locks no row that was there before */
    bool checks_late;   /* as in SqlLayout, of any of its tables; known once it is open */
    bool (*open)(SqlTarget *target, SqlConnection *connection, GError **error);
    /* Lets go of all that belongs to the connection. Safe to repeat. */
    void (*close)(SqlTarget *target);
    /* Optional. Sees a chunk's records before its transaction begins. Items that are no records come as nulls. */
    bool (*expect)(SqlTarget *target, const BatchValue *records, size_t count, GError **error);
    /* May be given any part of those records, more than once. A batch.data error means that one of them is bad. */
    bool (*send)(SqlTarget *target, const BatchValue *records, size_t count, GError **error);
    void (*free)(SqlTarget *target);
};

/* These read the properties and declare them. They fail with batch.config. */
SqlTarget *sql_table_target_new(BatchContext *ctx, const SqlSyntax *syntax, GError **error);
SqlTarget *sql_statement_target_new(BatchContext *ctx, const SqlSyntax *syntax, GError **error);
