/* table.h: a table that rows go to, and how create=true makes it and keeps it fit for them. */
#pragma once
#include "worker/artifacts/sql/database.h"

typedef struct {
    SqlName name;
    char *subject;          /* for messages */
    const char *const *key; /* for upserts; lent, perhaps empty, and ended by NULL */
    SqlLayout layout;       /* as we last saw it */
    GPtrArray *wanted;      /* the fields noted since the last sql_table_adapt(), in order */
    GHashTable *wanted_by_name;
} SqlTable;

SqlTable *sql_table_new(const SqlSyntax *syntax, const char *name, const char *const *key, GError **error);
void sql_table_free(SqlTable *table);

/* Reads the layout anew. A missing table has no columns. */
bool sql_table_describe(SqlTable *table, SqlConnection *connection, GError **error);

const SqlColumn *sql_table_column(const SqlTable *table, const SqlSyntax *syntax, const char *name);

/* Notes the fields and types of a row that is about to be written. */
void sql_table_note(SqlTable *table, const BatchSchema *schema, const BatchValue *values);

/* Makes the table if it is missing. If we made it, adds the noted fields that it lacks, and settles the types of
 * provisional columns. Commits by itself. If it sets `changed`, the layout is a new one. */
bool sql_table_adapt(SqlTable *table, SqlConnection *connection, bool *changed, GError **error);
