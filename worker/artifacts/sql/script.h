/* script.h: the statements of a sqlBatchlet, and when each of them runs. No I/O. */
#pragma once
#include "worker/artifacts/sql/syntax.h"

typedef enum {
    SQL_BEFORE, /* a setting that a transaction would ignore */
    SQL_WITHIN,
    SQL_AFTER, /* upkeep that no transaction can hold, and that does no harm if it is repeated */
} SqlPhase;

typedef struct {
    SqlPhase phase;
    unsigned line; /* within the script */
    char *text;
    GArray *arguments; /* of BatchValue; empty at first */
} SqlScriptStatement;

/* Gives SqlScriptStatements, in order. A BEGIN and COMMIT around them all are left out. Fails with batch.config at
 * anything else that would end the transaction, or cannot be in it. */
GPtrArray *sql_script_parse(const SqlSyntax *syntax, const char *text, GError **error);
